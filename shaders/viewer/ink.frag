// Paints every held sample into a texel of its own.

out vec4 result;

void main() {
  result = paint(ivec2(gl_FragCoord.xy));
}
