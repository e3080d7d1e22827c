// The part of the v1model architecture that the tests use.
error { NoError, PacketTooShort, NoMatch, StackOutOfBounds, HeaderTooShort }
match_kind { exact, ternary, lpm }

extern packet_in {
    void extract<T>(out T data);
    void extract<T>(out T data, in bit<32> bits);
    T lookahead<T>();
    void advance(in bit<32> bits);
}
extern packet_out {
    void emit<T>(in T data);
}
extern void verify(in bool holds, in error otherwise);
action NoAction() {}

struct standard_metadata_t {
    bit<9> ingress_port;
    bit<9> egress_spec;
    bit<9> egress_port;
    bit<32> packet_length;
    bit<16> mcast_grp;
    bit<1> checksum_error;
    error parser_error;
}
extern register<T> {
    register(bit<32> size);
    void read(out T result, in bit<32> index);
    void write(in bit<32> index, in T value);
}
@pure extern void mark_to_drop(inout standard_metadata_t standard);
extern void truncate(in bit<32> length);

parser Parser<H, M>(packet_in packet, out H headers, inout M meta, inout standard_metadata_t standard);
control Checksum<H, M>(inout H headers, inout M meta);
control Stage<H, M>(inout H headers, inout M meta, inout standard_metadata_t standard);
control Deparser<H>(packet_out packet, in H headers);
package V1Switch<H, M>(Parser<H, M> p, Checksum<H, M> vr, Stage<H, M> ig, Stage<H, M> eg, Checksum<H, M> ck, Deparser<H> dep);
