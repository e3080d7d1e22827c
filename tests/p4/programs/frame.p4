// The tests put code in place of the words in capitals.
#include <v1model.p4>

header H { bit<8> a; bit<8> b; }
header V { varbit<16> data; }
header_union U { H first; H second; }
enum Colour { red, green }
struct S { H h; H g; H[3] stack; U u; V v; bit<8> x; bit<8> y; int<8> i; bit<16> wide; bool flag; Colour colour; }
extern bit<8> draw();
extern void note(in bit<8> value);
@pure extern bit<8> scramble(in bit<8> value);

bit<8> bump(inout bit<8> value) { value = value + 1; return value; }
void both(inout bit<8> first, inout bit<8> second) { first = first + 1; second = second + 2; }
T same<T>(in T value) { T copy = value; return copy; }
control Inner(inout bit<8> value)(bit<8> step) { apply { if (value == 0) { return; } value = value + step; } }

parser P(packet_in packet, out S s) { STATES }
control C(packet_out packet, inout S s) { LOCALS apply { BODY } }

parser Reader(packet_in packet, out S s);
control Writer(packet_out packet, inout S s);
package Top(Reader reader, Writer writer);
Top(P(), C()) main;
