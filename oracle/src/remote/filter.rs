//! Stands between the target and GDB, which would open, rename and delete any file that a target names.

use std::io::{self, Read, Write};

/// The File-I/O calls that name no path. Since nothing can be opened, they reach only the console.
const HARMLESS: [&[u8]; 7] = [b"write", b"read", b"close", b"lseek", b"isatty", b"fstat", b"gettimeofday"];
/// GDB answers a call that it does not know with ENOSYS.
const REFUSED: &[u8] = b"Frefused,0";
const LONGEST_PACKET: usize = 16 << 20;

/// Rewrites the other calls, and leaves the rest of the stream as it is. A packet is `$data#cc`.
#[derive(Default)]
pub(super) struct Filter {
    /// From its `$`.
    packet: Vec<u8>,
}

impl Filter {
    pub(super) fn push(&mut self, bytes: &[u8]) -> Vec<u8> {
        let mut passed = Vec::new();
        for &byte in bytes {
            // As in GDB, a `$` abandons the packet before it.
            if byte == b'$' || self.packet.len() > LONGEST_PACKET {
                self.packet.clear();
            }
            if self.packet.is_empty() && byte != b'$' {
                passed.push(byte);
                continue;
            }
            self.packet.push(byte);
            if let [b'$', data @ .., b'#', _, _] = &self.packet[..] {
                passed.extend(if is_forbidden(data) { framed(REFUSED) } else { self.packet.clone() });
                self.packet.clear();
            }
        }
        passed
    }
}

/// Replies that are hex digits can start with `F` too.
fn is_forbidden(data: &[u8]) -> bool {
    let Some(call) = data.strip_prefix(b"F") else { return false };
    let name = &call[..call.iter().take_while(|byte| byte.is_ascii_lowercase()).count()];
    !name.iter().all(u8::is_ascii_hexdigit) && !HARMLESS.contains(&name)
}

fn framed(data: &[u8]) -> Vec<u8> {
    let sum = data.iter().fold(0u8, |sum, &byte| sum.wrapping_add(byte));
    [b"$", data, format!("#{sum:02x}").as_bytes()].concat()
}

pub(super) fn pass_on(
    from: &mut dyn Read,
    to: &mut dyn Write,
    change: &mut dyn FnMut(&[u8]) -> Vec<u8>,
) -> io::Result<()> {
    let mut buffer = [0; 1 << 14];
    loop {
        match from.read(&mut buffer)? {
            0 => return Ok(()),
            count => to.write_all(&change(&buffer[..count]))?,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filtered(stream: &str) -> String {
        let mut filter = Filter::default();
        String::from_utf8(stream.bytes().flat_map(|byte| filter.push(&[byte])).collect()).unwrap()
    }

    #[test]
    fn calls_that_name_a_path_or_command_are_refused() {
        for call in ["open,1000/5,601,1a4", "unlink,1000/5", "rename,1/2,3/4", "stat,1/2,3", "system,1000/3"] {
            assert_eq!(filtered(&format!("+$T0$F{call}#00+")).as_bytes(), [b"+", &framed(REFUSED)[..], b"+"].concat());
        }
    }

    #[test]
    fn console_output_and_ordinary_replies_pass() {
        let stream = "+$Fwrite,1,2000,5#12$FFab00#34-$0*,#86$F-1,2#00$#00";
        assert_eq!(filtered(stream), stream);
    }
}
