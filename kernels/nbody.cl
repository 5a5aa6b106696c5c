typedef struct {
  float4 position;  // w is the mass
  float4 velocity;
} Body;

typedef struct {
  float timeStep, softening;
} Settings;

kernel void advance(Settings settings, uint count, const global Body* before, global Body* after) {
  Body body = before[get_global_id(0)];
  float3 pull = 0;
  for (uint other = 0; other < count; ++other) {
    const float3 way = before[other].position.xyz - body.position.xyz;
    const float nearness = rsqrt(dot(way, way) + settings.softening);
    pull += way * (before[other].position.w * nearness * nearness * nearness);
  }
  body.velocity.xyz += pull * settings.timeStep;
  body.position.xyz += body.velocity.xyz * settings.timeStep;
  after[get_global_id(0)] = body;
}
