/* A logic circuit over a 3x3 neighbourhood, with each node's value in all 512 neighbourhoods.
 * Plain values; any thread. */
#ifndef GLIDERCAST_CIRCUIT_H
#define GLIDERCAST_CIRCUIT_H

#include <stdbool.h>
#include <stdint.h>

#define CIRCUIT_MAX_NODES 256
#define TRUTH_WORDS 8

/* One bit for each neighbourhood, in the order of circuit_neighbourhood(). */
struct truth {
  uint64_t words[TRUTH_WORDS];
};

/* Node 0 is always false. The inputs follow: the fields of three of rule.glsl's Rows, top first. */
enum row_field { ROW_WEST, ROW_CENTRE, ROW_EAST, ROW_SUM0, ROW_SUM1, ROW_FIELDS };
#define CIRCUIT_INPUT(row, field) (1 + (row)*ROW_FIELDS + (field))
#define CIRCUIT_FIRST_GATE CIRCUIT_INPUT(3, 0)

/* A node, or its complement: twice the node's number, plus one to invert it. */
typedef unsigned literal;

/* Functions of three inputs, as eight-bit tables, are written with these: GATE_A ^ (GATE_B &
 * GATE_C). */
enum { GATE_A = 0xaa, GATE_B = 0xcc, GATE_C = 0xf0 };
extern const uint8_t gate_inputs[3]; /* those three */

/* Every gate is false when its inputs are, so none needs an instruction just to invert. */
struct gate {
  uint8_t inputs[3]; /* earlier nodes; 0 where the function needs fewer */
  uint8_t function;
};

struct circuit {
  unsigned size; /* nodes */
  literal output;
  struct gate gates[CIRCUIT_MAX_NODES];
  struct truth values[CIRCUIT_MAX_NODES];
};

/* Which neighbourhood a bit stands for. They are shuffled, so that any run of bits is a fair
 * sample. */
unsigned circuit_neighbourhood(unsigned bit);

/* The inputs, and no gates. */
void circuit_start(struct circuit *circuit);
void circuit_copy(struct circuit *to, const struct circuit *from);

/* Adds a gate, unless the function is constant or only passes an input on. There must be room. */
literal circuit_add(struct circuit *circuit, uint8_t function, literal a, literal b, literal c);
/* Adds a copy of another circuit's gate, whose nodes `map` translates. */
literal circuit_add_mapped(struct circuit *circuit, struct gate gate, const literal *map);

/* Marks the nodes that the output depends on, without looking behind `stop`. */
void circuit_mark_used(const struct circuit *circuit, unsigned stop, bool used[CIRCUIT_MAX_NODES]);
/* Drops the gates that the output does not depend on. */
void circuit_sweep(struct circuit *circuit);

/* The neighbourhoods in which inverting `node` would change the output. Marks the gates it feeds.
 */
struct truth circuit_influence(const struct circuit *circuit, unsigned node,
                               bool fed[CIRCUIT_MAX_NODES]);

/* The function of the other two inputs that is left when `input` (0 to 2) is fixed. */
uint8_t gate_cofactor(uint8_t function, unsigned input, bool value);

/* Whether the function is `x op (y op z)`, and if so which input is x.
 * LLVM turns such a chain into one ternary-logic instruction, but no other three-input function. */
bool gate_is_chain(uint8_t function, unsigned *outer);

#endif
