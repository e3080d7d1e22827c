//! Keeps the start and the end of a stream of any length.

use std::collections::VecDeque;

pub(crate) struct Capture {
    half: usize,
    head: Vec<u8>,
    tail: VecDeque<u8>,
    omitted: usize,
}

impl Capture {
    pub(crate) fn new(limit: usize) -> Self {
        Self { half: limit / 2, head: Vec::new(), tail: VecDeque::new(), omitted: 0 }
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) {
        let (head, tail) = bytes.split_at(bytes.len().min(self.half - self.head.len()));
        self.head.extend_from_slice(head);
        self.tail.extend(tail);
        let excess = self.tail.len().saturating_sub(self.half);
        self.tail.drain(..excess);
        self.omitted += excess;
    }

    pub(crate) fn into_bytes(mut self) -> Vec<u8> {
        if self.omitted > 0 {
            self.head.extend(format!("\n[nub left out {} bytes]\n", self.omitted).bytes());
        }
        self.head.extend(self.tail);
        self.head
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn captured(chunks: &[&str]) -> String {
        let mut capture = Capture::new(6);
        chunks.iter().for_each(|chunk| capture.push(chunk.as_bytes()));
        String::from_utf8(capture.into_bytes()).unwrap()
    }

    #[test]
    fn only_the_middle_of_a_long_stream_is_lost() {
        assert_eq!(captured(&["ab", "cdef"]), "abcdef");
        assert_eq!(captured(&["ab", "cdefg", "hi"]), "abc\n[nub left out 3 bytes]\nghi");
    }
}
