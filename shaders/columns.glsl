// For kernels that walk down a list of columns, reading one generation beside the other.

struct Column {
  int word, top, rows;
};

layout(std430, binding = 2) readonly buffer Columns { Column columns[]; };
uniform int first_column;
