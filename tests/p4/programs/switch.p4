// A router with VLAN tags and an access list.
#include <pipe.p4>

typedef bit<48> address_t;
const bit<9> CPU_PORT = 255;
enum bit<8> protocol_t { TCP = 6, UDP = 17 }

header ethernet_t {
    address_t destination;
    address_t source;
    bit<16> kind;
}
header tag_t {
    bit<4> priority;
    bit<12> id;
    bit<16> kind;
}
header ipv4_t {
    bit<4> version;
    bit<4> words;
    bit<8> ttl;
    protocol_t protocol;
    bit<32> source;
    bit<32> destination;
}
struct headers_t {
    ethernet_t ethernet;
    tag_t[2] tags;
    ipv4_t ipv4;
}

bit<8> lowered(in bit<8> value, in bit<8> step) {
    if (step == 0) {
        return value;
    }
    return value |-| step;
}

parser Read(packet_in packet, out headers_t headers) {
    state start {
        packet.extract(headers.ethernet);
        transition select(headers.ethernet.kind, packet.lookahead<bit<4>>()) {
            (0x800, _): ipv4;
            (0x8100 &&& 0xefff, _): tag;
            default: accept;
        }
    }
    state tag {
        packet.extract(headers.tags.next);
        bit<32> depth = headers.tags.lastIndex;
        transition select(headers.tags.last.kind) {
            0x8100: tag;
            0x800: ipv4;
            default: accept;
        }
    }
    state ipv4 {
        packet.extract(headers.ipv4);
        verify(headers.ipv4.version == 4, error.BadVersion);
        transition accept;
    }
}

control Guard(in ipv4_t ipv4, inout port_info ports)(bit<32> size) {
    tally<bit<9>>(size) refusals;
    action refuse() {
        ports.drop = true;
        refusals.count(ports.source);
    }
    table access {
        key = {
            ipv4.source : ternary @name("from");
            ipv4.protocol : exact;
        }
        actions = { refuse; NoAction; }
        const entries = {
            (0x0a000001, protocol_t.UDP) : refuse();
            (_, protocol_t.TCP) : NoAction();
        }
    }
    apply {
        access.apply();
    }
}

control Route(inout headers_t headers, inout port_info ports) {
    Guard(512) guard;
    action forward(bit<9> port, address_t next_hop) {
        ports.destination = port;
        headers.ethernet = { next_hop, headers.ethernet.destination, 0x800 };
        headers.ipv4.ttl = lowered(headers.ipv4.ttl, 1);
    }
    action punt() {
        ports.destination = CPU_PORT;
    }
    table routes {
        key = { headers.ipv4.destination : lpm; }
        actions = { forward; punt; }
        default_action = punt();
        size = 1024;
    }
    apply {
        if (headers.ipv4.isValid() && headers.ipv4.ttl > 1) {
            switch (routes.apply().action_run) {
                forward: { guard.apply(headers.ipv4, ports); }
                default: { headers.tags.pop_front(1); }
            }
        } else {
            ports.drop = true;
        }
    }
}

control Write(packet_out packet, in headers_t headers) {
    apply {
        packet.emit(headers);
    }
}

Pipe(Read(), Route(), Write()) main;
