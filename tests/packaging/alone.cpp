// ./dev lint links this once for each public header, with only that header included and USE_<header> defined.

int main() {
#if defined(USE_algorithms)
  return clrun::sum(std::vector<int>(1));
#elif defined(USE_arg)
  int n = 0;
  return clrun::Arg(n).internal().bytes == clrun::local<int>(1).internal().bytes ? 0 : 1;
#elif defined(USE_buffer)
  return clrun::Buffer<int>(clrun::Context(), 4, 0).map()[0];
#elif defined(USE_build_options)
  clrun::BuildOptions{}.define("A", 1.5).flag("-w");
#elif defined(USE_cl_interface)
  clrun::Cl_Interface<>("a.cl").runKernelAsync("k", 0, std::vector<int>(1)).wait();
#elif defined(USE_context)
  clrun::Context().compile("").kernel("k").on(clrun::Context())(clrun::Range{1}, 1);
#elif defined(USE_count)
  return static_cast<int>(clrun::Count(0).get("a count"));
#elif defined(USE_device)
  return clrun::describe(clrun::selectDevice().platform()).empty() ? 1 : 0;
#elif defined(USE_device_group)
  clrun::DeviceGroup(clrun::devices()).compile("").runKernel("k", 0, clrun::split(std::vector<int>(1)));
#elif defined(USE_device_query)
  return clrun::DeviceQuery::parse("gpu").str().empty() ? 1 : 0;
#elif defined(USE_error)
  throw clrun::Error(clrun::statusName(CL_INVALID_VALUE));
#elif defined(USE_event)
  clrun::Event().wait();
#elif defined(USE_explain)
  const auto call = +[](const clrun::Kernel& kernel) { return clrun::explain(kernel, 0, 1).html(); };
  return call == nullptr ? 1 : 0;
#elif defined(USE_explanation)
  return clrun::Explanation().causes.empty() ? 0 : 1;
#elif defined(USE_host_vector)
  return clrun::HostVector<int>(clrun::Context(), 1)[0];
#elif defined(USE_image)
  clrun::Image2D(clrun::Context(), 1, 1, {CL_RGBA, CL_FLOAT}).fill(0);
#elif defined(USE_kernel)
  const auto call = +[](const clrun::Kernel& kernel) { kernel.async(0, 1).wait(); };
  return call == nullptr ? 1 : 0;
#elif defined(USE_profile)
  return clrun::Profile().str().empty() ? 1 : 0;
#elif defined(USE_program)
  const auto call = +[](const clrun::Program& program) { program.kernel("k")(0, 1); };
  return call == nullptr || clrun::cacheDirectory().empty() ? 1 : 0;
#elif defined(USE_range)
  clrun::Range{4}.block(2);
#elif defined(USE_signature)
  return clrun::Signature().str().empty() ? 1 : 0;
#elif defined(USE_span)
  return clrun::span<int>(nullptr, 0).empty() ? 0 : 1;
#elif defined(USE_typed_call)
  const clrun::detail::TypedFile file{"a.cl", []() -> const void* { return nullptr; },
                                      [](clrun::BuildOptions& /*options*/) {}};
  clrun::detail::TypedPrograms(file, {}, {}).call<false>({"k"}, 0);
#elif defined(USE_view)
  int x = 0;
  return clrun::view(&x, {1}, {1}).internalStrides().first == &x ? 0 : 1;
#elif !defined(USE_clrun)
#error add a use of the new header
#endif
}
