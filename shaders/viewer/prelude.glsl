#version 300 es
// Starts every viewer shader. The program's #defines and its other files follow.
precision highp float;
precision highp int;
precision highp sampler2D;
precision highp usampler2D;
