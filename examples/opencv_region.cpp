// Blurs one region of a cv::Mat into another, and leaves the rest of the picture alone.
#include <clrun/clrun.hpp>
#include <opencv2/core.hpp>

#include "verdict.hpp"

// From here on, a picture or any region of one is an argument.
template <>
struct clrun::ArgTraits<cv::Mat3b> {
  template <class Picture>
  static auto get(Picture& picture) {
    return clrun::view(picture.ptr(), {picture.rows, picture.cols * picture.channels()},
                       {picture.step1(), 1});
  }
};

static void filterOnHost(const cv::Mat3b& source, cv::Mat3b target) {
  cv::Mat3b padded;
  cv::copyMakeBorder(source, padded, 1, 1, 1, 1, cv::BORDER_REPLICATE | cv::BORDER_ISOLATED);
  cv::Mat sum = cv::Mat::zeros(source.size(), CV_32SC3);
  for (int tap = 0; tap < 9; ++tap)
    cv::add(sum, padded(cv::Rect(cv::Point(tap % 3, tap / 3), source.size())), sum, cv::noArray(), CV_32S);
  sum.convertTo(target, CV_8U, 1. / 9);
}

int main() {
  cv::Mat3b picture(120, 200);
  cv::randu(picture, 0, 256);
  const cv::Rect left(10, 20, 80, 64), right(100, 30, 80, 64);
  const cv::Mat3b expected = picture.clone();
  filterOnHost(expected(left), expected(right));

  const clrun::Cl_Interface<> kernels("box_filter.cl");
  kernels.runKernel("boxFilter", clrun::Range{left.width, left.height}, picture(left), picture(right));
  return verdict("Only the region changed, and rightly", cv::norm(picture, expected, cv::NORM_INF) == 0);
}
