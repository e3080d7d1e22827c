//! Integer literals, such as `8w0xff`.

use bstr::ByteSlice;

use super::types::Type;

pub struct IntegerLiteral {
    pub ty: Type,
    pub radix: u32,
    /// In lower case, without underscores.
    pub digits: String,
}

impl IntegerLiteral {
    pub fn read(text: &[u8]) -> Self {
        let text = text.to_str_lossy().replace('_', "").to_ascii_lowercase();
        let (ty, number) = match text.split_once(['w', 's']) {
            Some((width, number)) => {
                (width.parse().map_or(Type::Unknown, |width| Type::Bits { signed: text.contains('s'), width }), number)
            }
            None => (Type::Integer, text.as_str()),
        };
        let (radix, digits) = match number.split_at_checked(2) {
            Some(("0x", digits)) => (16, digits),
            Some(("0d", digits)) => (10, digits),
            Some(("0o", digits)) => (8, digits),
            Some(("0b", digits)) => (2, digits),
            _ => (10, number),
        };
        Self { ty, radix, digits: digits.to_owned() }
    }

    /// `None` if it does not fit.
    pub fn value(&self) -> Option<i128> {
        i128::from_str_radix(&self.digits, self.radix).ok()
    }
}
