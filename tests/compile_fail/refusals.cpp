// Compiles as it is. Each REFUSAL_* macro adds one call that must not.
#include <clrun/clrun.hpp>
#ifdef TYPED
#include "blas.cl.hpp"
#include "typed.cl.hpp"
#endif

#ifndef REFUSAL_no_exceptions
void call(const clrun::Cl_Interface<>& kernels, std::vector<float>& v) {
  kernels.runKernel("k", 0, v);
#if defined(REFUSAL_pointer)
  kernels.runKernel("k", 0, v.data());
#elif defined(REFUSAL_bools)
  kernels.runKernel("k", 0, clrun::out(std::vector<bool>(8)));
#elif defined(REFUSAL_non_trivial)
  struct Named {
    std::string name;
  };
  kernels.runKernel("k", 0, Named());
#elif defined(REFUSAL_nested)
  kernels.runKernel("k", 0, std::vector<std::vector<float> >());
#elif defined(REFUSAL_no_range)
  kernels.runKernel("k", v, v);
#elif defined(REFUSAL_no_strides)
  struct Tiled {
    float* data_handle() const;
    int extent(int) const;
    int size() const;
  };
  kernels.runKernel("k", 0, clrun::inout(Tiled()));
#elif defined(REFUSAL_unread_layout)
  struct Pitched {
    float* data() const;
    int size() const;
    int pitch() const;
  };
  kernels.runKernel("k", 0, Pitched());
#elif defined(REFUSAL_groups_of_a_range)
  kernels.runKernel("k", clrun::Range{64}.groups(2), v);
#elif defined(REFUSAL_expression)
  struct Sum {
    using PlainObject = std::vector<float>;
    PlainObject eval() const;
  };
  kernels.runKernel("k", 0, Sum());
#elif defined(REFUSAL_part)
  kernels.runKernel("k", 0, clrun::Buffer<float>().part({0, 0}, {1, 1}, 1));
#elif defined(REFUSAL_assigned_element)
  clrun::Buffer<cl_float4>().at(0) = cl_float4();
#elif defined(REFUSAL_held_container)
  kernels.kernel("k").with("v", v);
#elif defined(REFUSAL_braces)
  kernels.runKernel("k", {8}, v);
#elif defined(REFUSAL_typed_count)
  typed::scale(0, v, v);
#elif defined(REFUSAL_typed_no_extent)
  typed::scaleAsync(kernels.context(), v, v, 2);
#elif defined(REFUSAL_typed_element)
  typed::scale(0, std::vector<double>(), v, 2);
#elif defined(REFUSAL_typed_tagged)
  typed::scale(0, v, clrun::out(std::vector<int>()), 2);
#elif defined(REFUSAL_typed_buffer)
  typed::scaleAsync(kernels.context(), 0, v, clrun::Buffer<int>(), 2);
#elif defined(REFUSAL_typed_array_for_value)
  typed::scale(0, v, v, v);
#elif defined(REFUSAL_typed_local)
  typed::sum(0, nullptr, std::vector<int>(), nullptr);
#elif defined(REFUSAL_typed_vector)
  typed::move(0, v, cl_float2(), cl_int2());
#elif defined(REFUSAL_typed_bytes)
  typed::raw(0, v, v);
#elif defined(REFUSAL_typed_image)
  typed::first(0, v, cl::Sampler(), v);
#elif defined(REFUSAL_typed_any_device)
  typed::half_of(0, std::vector<int>());
#elif defined(REFUSAL_typed_mixed)
  blas::axpy(0, 2, v, std::vector<cl_long>());
#elif defined(REFUSAL_typed_braces)
  typed::scale({8}, v, v, 2);
#endif
}
#endif
