// Routes by a table, and adds up what it has seen.
#include <v1model.p4>

header label_t {
    bit<8> kind;
    bit<8> address;
}
header reading_t {
    bit<8> level;
    bit<8> total;
    bit<8> noise;
}
struct headers_t {
    label_t label;
    reading_t reading;
}
struct meta_t {}

parser Read(packet_in packet, out headers_t headers, inout meta_t meta, inout standard_metadata_t standard) {
    state start {
        packet.extract(headers.label);
        transition select(headers.label.kind) {
            0x2a: reading;
            default: accept;
        }
    }
    state reading {
        packet.extract(headers.reading);
        transition accept;
    }
}

control Route(inout headers_t headers, inout meta_t meta, inout standard_metadata_t standard) {
    register<bit<8>>(1) sum;
    action forward(bit<9> port) {
        standard.egress_spec = port;
    }
    action drop() {
        mark_to_drop(standard);
    }
    table routes {
        key = { headers.label.address : lpm; }
        actions = { forward; drop; }
        default_action = drop();
    }
    apply {
        routes.apply();
        if (headers.reading.isValid()) {
            bit<8> unset;
            sum.read(headers.reading.total, 0);
            headers.reading.total = headers.reading.total + headers.reading.level;
            sum.write(0, headers.reading.total);
            headers.reading.level = headers.reading.level |-| 100;
            headers.reading.noise = unset & 0x0f;
        }
    }
}

control Nothing(inout headers_t headers, inout meta_t meta) { apply {} }
control Leave(inout headers_t headers, inout meta_t meta, inout standard_metadata_t standard) { apply {} }
control Write(packet_out packet, in headers_t headers) { apply { packet.emit(headers); } }

V1Switch(Read(), Nothing(), Route(), Leave(), Nothing(), Write()) main;
