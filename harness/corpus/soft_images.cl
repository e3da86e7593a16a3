// For processors without image instructions: image2d_t as a buffer that starts with its size and channels.

typedef struct { int2 dim; int channels, pad; float texels[]; } soft_image;
#define image2d_t global soft_image *
#define sampler_t int
#define read_only const
#define __read_only const
#define write_only
#define __write_only
#define SOFT static inline __attribute__((overloadable, always_inline))
SOFT global float *soft_texel(const image2d_t im, int2 p) {
  return (global float *)im->texels + (size_t)(p.y * im->dim.x + p.x) * im->channels;
}
SOFT float4 soft_read(const image2d_t im, int2 p) {
  const global float *t = soft_texel(im, p);
  return im->channels == 1 ? (float4)(*t, 0, 0, 1) : vload4(0, t);
}
SOFT float4 soft_read(const image2d_t im, int s, int2 p) {
  const int mode = s & 0xe;
  const int2 q = mode == CLK_ADDRESS_NONE ? p : clamp(p, (int2)0, im->dim - 1);
  const float4 v = soft_read(im, q);
  return mode == CLK_ADDRESS_CLAMP && any(p != q) ? (float4)0 : v;
}
SOFT float4 soft_read(const image2d_t im, int s, float2 p) {
  if (s & CLK_NORMALIZED_COORDS_TRUE) p *= convert_float2(im->dim);
  if (!(s & CLK_FILTER_LINEAR)) return soft_read(im, s, convert_int2(floor(p)));
  const float2 base = floor(p - 0.5f), f = p - 0.5f - base;
  const int2 q = convert_int2(base);
  return mix(mix(soft_read(im, s, q), soft_read(im, s, q + (int2)(1, 0)), f.x),
             mix(soft_read(im, s, q + (int2)(0, 1)), soft_read(im, s, q + 1), f.x), f.y);
}
SOFT void soft_write(image2d_t im, int2 p, float4 v) {
  if (im->channels == 1) *soft_texel(im, p) = v.x; else vstore4(v, 0, soft_texel(im, p));
}
#define read_imagef soft_read
#define read_imageui(...) as_uint4(soft_read(__VA_ARGS__))
#define write_imagef soft_write
#define write_imageui(im, ...) soft_write_uint(im, __VA_ARGS__)
SOFT void soft_write_uint(image2d_t im, int2 p, uint4 v) { soft_write(im, p, as_float4(v)); }
#define get_image_dim(im) ((im)->dim)
#define get_image_width(im) ((im)->dim.x)
#define get_image_height(im) ((im)->dim.y)
