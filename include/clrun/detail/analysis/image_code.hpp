#pragma once

// Writes the instructions for a function of images. An image is taken for an array of pixels, so that it gets
// the checks that arrays get. Only its bounds differ, which hold for each coordinate by itself.

#include "emitter.hpp"

namespace clrun::CLRUN_DETAIL {

class ImageCode {
 public:
  // The first argument is the image.
  ImageCode(Emitter& emitter, const Node& call, const List<Argument>& arguments)
      : out_(emitter), call_(call), function_(*call.builtin), arguments_(arguments) {}

  Register write() {
    if (function_.is(Role::ImageSide)) return sides();
    out_.emit(Kind::Image, Scalar::Struct, image_, kNone, function_.detail);
    out_.locateLast(call_);
    return function_.is(Role::ReadImage) ? readPixel() : writePixel();
  }

 private:
  using Kind = Instruction::Kind;

  // What is known of a sampler.
  struct Modes {
    Register value = kNone;
    bool areStated = true;  // They stand in the source.
    std::int64_t stated = kUnaddressedSampler;
  };

  const Type& typeOf(std::size_t index) const { return *arguments_[index].node->type; }
  Register side(std::size_t index) {
    return out_.make(Kind::Side, Scalar::Int, image_, kNone, static_cast<std::int64_t>(index));
  }

  Register gather() {
    Register all = kNone;
    for (const Argument& argument : arguments_)
      all = out_.gather(argument.value, *argument.node, all, Kind::Unknown);
    return all;
  }

  Register sides() {
    if (!call_.type->isNumber()) return out_.opaque(*call_.type, gather());
    const Register first = out_.top;
    for (std::size_t lane = 0; lane < call_.type->count; ++lane) side(function_.detail + lane);
    return first;
  }

  // The driver's names for a sampler's modes are not expanded, so those of a constant stand in its tokens.
  Modes modesOfSampler() {
    const Node* sampler = arguments_[1].node;
    while (sampler->kind == Node::Kind::Cast) sampler = sampler->lhs;
    const bool isNamed = sampler->kind == Node::Kind::Variable;
    const Token* token = isNamed ? sampler->entity->name + 1 : sampler->first;
    Modes modes{arguments_[1].value, false, 0};
    if (isNamed && !token->is("=")) return modes;
    for (; token != sampler->end && !token->isIn(" ; , ? "); ++token) {
      modes.areStated = modes.areStated || startsWith(token->text(), "CLK_");
      if (token->is("CLK_NORMALIZED_COORDS_TRUE")) modes.stated |= kNormalisedSampler;
      if (token->is("CLK_FILTER_LINEAR")) modes.stated |= kLinearSampler;
      if (token->is("CLK_ADDRESS_NONE")) modes.stated |= kUnaddressedSampler;
    }
    if (modes.areStated) modes.value = out_.constant(modes.stated);
    return modes;
  }

  void checkSampler(const Modes& modes) {
    std::int64_t forbidden = function_.detail != kFloatImage ? kLinearSampler : 0;
    if (isInteger(typeOf(2).base)) forbidden = kNormalisedSampler | kLinearSampler;
    out_.emit(Kind::Sample, Scalar::Struct, modes.value, kNone, forbidden);
    out_.locateLast(call_);
  }

  bool namesPixel(std::size_t coordinates) const {
    const Type& type = typeOf(coordinates);
    const std::size_t lanes = sides_ == 3 ? 4 : sides_;
    return type.isNumber() && isInteger(type.base) && type.count == lanes;
  }

  // Gives the pixel's place. Its first `checked` coordinates must lie in the image, unless `sampler` says
  // otherwise.
  Place placeOfPixel(Register coordinates, std::size_t checked, Register sampler) {
    Register image = image_;
    for (Register d = 0; d < checked; ++d) {
      image = out_.make(Kind::Coordinate, Scalar::Struct, image, coordinates + d, d);
      out_.last().c = sampler;
      out_.last().flags = function_.is(Role::WriteImage) ? Instruction::kWrites : Instruction::kReads;
      out_.locateLast(call_);
    }
    Register index = coordinates + sides_ - 1;
    for (Register d = sides_ - 1; d-- != 0;) {
      const Register rows = out_.compute(Op::Multiply, Scalar::Long, index, side(d));
      index = out_.compute(Op::Add, Scalar::Long, rows, coordinates + d);
    }
    return {&call_, &pixel_, out_.make(Kind::Index, Scalar::Struct, image, index, kPixelBytes), true};
  }

  Register readPixel() {
    const bool hasSampler = arguments_.size() >= 3 && typeOf(1).isOpaque() && typeOf(2).isNumber();
    const Modes modes = hasSampler ? modesOfSampler() : Modes{};
    if (hasSampler) checkSampler(modes);
    const std::size_t coordinates = hasSampler ? 2 : 1;
    if (arguments_.size() != coordinates + 1 || !call_.type->isVector() || !namesPixel(coordinates))
      return out_.opaque(*call_.type, gather());

    // Every sampler clamps the layer.
    const std::size_t checked = hasSampler && typeOf(0).isLayered ? sides_ - 1 : sides_;
    const bool isUnaddressed = (modes.stated & kUnaddressedSampler) != 0;
    return out_.load(
        placeOfPixel(arguments_[coordinates].value, checked, isUnaddressed ? kNone : modes.value));
  }

  Register writePixel() {
    const Register all = gather();
    if (arguments_.size() != 3 || !namesPixel(1)) {
      out_.effect(0, all);
    } else {
      const Place place = placeOfPixel(arguments_[1].value, sides_, kNone);
      out_.store(place, areSame(typeOf(2), pixel_) ? arguments_[2].value : out_.opaque(pixel_, all));
    }
    return out_.opaque(*call_.type, kNone);
  }

  Emitter& out_;
  const Node& call_;
  const Builtin& function_;
  const List<Argument>& arguments_;
  const Register image_ = arguments_[0].value;
  const Register sides_ = typeOf(0).imageSides;
  const Type pixel_{Type::Kind::Number, scalarOfPixel(function_), 4, kPixelBytes};
};

}  // namespace clrun::CLRUN_DETAIL
