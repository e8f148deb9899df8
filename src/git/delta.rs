//! Git's deltas, as `gitformat-pack(5)` has them. gix does not let a caller apply one.

/// The object that a delta makes of its base. `None` if it is damaged, or longer than `limit`.
pub(super) fn apply(base: &[u8], mut delta: &[u8], limit: usize) -> Option<Vec<u8>> {
    let base_size = take_size(&mut delta)?;
    let size = take_size(&mut delta)?;
    if base_size != base.len() || size > limit {
        return None;
    }
    let mut result = Vec::with_capacity(size);
    while let Some(&command) = delta.split_off_first() {
        let piece = match command {
            0 => return None,
            1..0x80 => delta.split_off(..usize::from(command))?,
            _ => {
                let start = take_number(&mut delta, command & 0x0f)?;
                let length = take_number(&mut delta, command >> 4 & 0x07)?;
                base.get(start..)?.get(..if length == 0 { 0x1_0000 } else { length })?
            }
        };
        if result.len() + piece.len() > size {
            return None;
        }
        result.extend_from_slice(piece);
    }
    (result.len() == size).then_some(result)
}

/// Seven bits a byte, the lowest first. The last byte lacks the eighth.
fn take_size(delta: &mut &[u8]) -> Option<usize> {
    let mut size = 0;
    for shift in (0..usize::BITS).step_by(7) {
        let byte = *delta.split_off_first()?;
        size |= usize::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(size);
        }
    }
    None
}

/// Each bit of `present` says that one byte of the number is there. The others are zero.
fn take_number(delta: &mut &[u8], present: u8) -> Option<usize> {
    let mut number = 0;
    for byte in 0..4 {
        if present >> byte & 1 == 1 {
            number |= usize::from(*delta.split_off_first()?) << (8 * byte);
        }
    }
    Some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_delta_copies_and_inserts() {
        let delta = [9, 7, 0x91, 4, 5, 2, b'!', b'!'];
        assert_eq!(apply(b"low tides", &delta, 7).as_deref(), Some(&b"tides!!"[..]));
        assert_eq!(apply(b"low tides", &delta, 6), None);
        assert_eq!(apply(b"high tides", &delta, 7), None);
        for end in 0..delta.len() {
            assert_eq!(apply(b"low tides", &delta[..end], 7), None);
        }
    }

    #[test]
    fn a_copy_of_no_length_is_of_64_kilobytes() {
        let base = vec![7; 0x1_0000];
        let delta = [0x80, 0x80, 4, 0x80, 0x80, 4, 0x80];
        assert_eq!(apply(&base, &delta, usize::MAX), Some(base));
    }
}
