#include "support/system.hpp"

namespace test {

TEST_CASE("The profile has counts, bytes and times") {
  const Context context = freshContext();
  const Interface kernels = basics(context);
  const Floats x = ramp(10'000);
  Floats y(x.size());
  kernels.runKernel("next", 0, x, out(y));
  CHECK(context.profile().kernel("next").deviceTime.count() == 0);
  CHECK(has(context.profile().str(), "setProfiling"));

  context.setProfiling(true);
  kernels.runKernel("next", 0, x, out(y));
  kernels.runKernel("scribble", 0, in(x), y);
  const clrun::Profile profile = context.profile();
  CHECK(y == plus(x, 1.f));
  CHECK(profile.kernels.size() == 2);
  CHECK(profile.kernel("next").count == 2);
  CHECK(profile.kernel("next").bytes == 160'000);
  CHECK(profile.kernel("next").deviceTime.count() > 0);
  CHECK(profile.toDevice.count == 3);
  CHECK(profile.toDevice.bytes == 120'000);
  CHECK(profile.toDevice.deviceTime.count() > 0);
  CHECK(profile.toHost.bytes == 120'000);

  std::ostringstream table;
  table << profile;
  CHECK(missingFrom(table.str(), {"device ms", "next", "scribble", "to device", "to host", "160000"}) ==
        kNothing);
}

TEST_CASE("A program that knows nothing of tracing", "[.child]") {
  const Interface kernels = basics();
  Buffer<float> resident(kernels.context(), Floats(64));
  for (int i = 0; i < 50; ++i) kernels.runKernel("raise", 0, resident);
  CHECK(resident.read() == Floats(64, 50));
  kernels.runKernel("next", 0, resident, resident);  // nothing waits for this one
}

TEST_CASE("CLRUN_TRACE records builds, transfers and kernels") {
  const Folder folder;
  const fs::path file = folder.path / "a trace.json";
  const Variable trace("CLRUN_TRACE", file.c_str());
  REQUIRE(Child("A program that knows nothing of tracing").passes());

  const std::string json = contentsOf(file);
  CHECK(missingFrom(json, {R"({"traceEvents":[)", R"("cat":"build")", R"("cat":"to device")",
                           R"("cat":"to host")", R"("name":"next")"}) == kNothing);
  CHECK(json.substr(json.size() - 4) == "}\n]}");
  int launches = 0;
  for (std::size_t at = 0; (at = json.find(R"("name":"raise")", at + 1)) != std::string::npos;) ++launches;
  CHECK(launches == 50);
}

}  // namespace test
