// A small architecture: a parser, one stage and a deparser.
error { NoError, NoMatch, BadVersion }
match_kind { exact, ternary, lpm }

extern packet_in {
    void extract<T>(out T data);
    T lookahead<T>();
}
extern packet_out {
    void emit<T>(in T data);
}
extern void verify(in bool holds, in error otherwise);
extern tally<I> {
    tally(bit<32> size);
    void count(in I index);
}
action NoAction() {}

struct port_info {
    bit<9> source;
    bit<9> destination;
    bool drop;
}

parser Reader<H>(packet_in packet, out H headers);
control Stage<H>(inout H headers, inout port_info ports);
control Writer<H>(packet_out packet, in H headers);
package Pipe<H>(Reader<H> reader, Stage<H> stage, Writer<H> writer);
