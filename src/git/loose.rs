//! Reads an object that has a file of its own, as those of the latest commits do.
//!
//! gix first lists the packs, and then maps the file and makes an inflater for each object. That
//! was a twentieth of a `why` after a commit.

use std::io::Read;
use std::path::Path;

use gix::zlib::{Inflate, Status};

use super::workspace::{LARGEST_OBJECT, Object};

/// Room for the longest kind and size.
const HEADER_BYTES: usize = 32;

/// `None` leaves it to gix to read a very large object, or to say what is wrong.
pub(super) fn read(path: &Path, inflate: &mut Inflate) -> Option<Object> {
    let mut file = std::fs::File::open(path).ok()?;
    let length = file.metadata().ok()?.len();
    if length > LARGEST_OBJECT as u64 {
        return None;
    }
    let mut compressed = vec![0; length as usize];
    file.read_exact(&mut compressed).ok()?;

    let mut start = [0; HEADER_BYTES];
    inflate.reset();
    let (_, _, written) = inflate.once(&compressed, &mut start).ok()?;
    let (kind, size, header) = gix::objs::decode::loose_header(&start[..written]).ok()?;
    if size > LARGEST_OBJECT as u64 {
        return None;
    }

    // With a byte to spare, the end of the stream and its checksum are reached.
    let whole = header + size as usize;
    let mut bytes = vec![0; whole + 1];
    inflate.reset();
    let (status, _, written) = inflate.once(&compressed, &mut bytes).ok()?;
    if status != Status::StreamEnd || written != whole {
        return None;
    }
    bytes.truncate(whole);
    bytes.drain(..header);
    Some(Object { kind, bytes: bytes.into() })
}

#[cfg(test)]
mod tests {
    use gix::objs::{Kind, Write};

    use super::*;

    #[test]
    fn a_whole_object_is_read_and_a_damaged_one_is_not() {
        let folder = tempfile::tempdir().unwrap();
        let store = gix::odb::loose::Store::at(folder.path(), gix::hash::Kind::Sha1);
        let inflate = &mut Inflate::default();
        for text in [String::new(), "a".to_owned(), "a longer line\n".repeat(9000)] {
            let path = store.object_path(&store.write_buf(Kind::Blob, text.as_bytes()).unwrap());
            let object = read(&path, inflate).unwrap();
            assert_eq!((object.kind, &object.bytes[..]), (Kind::Blob, text.as_bytes()));

            let (mut stored, damaged) =
                (std::fs::read(path).unwrap(), folder.path().join("damaged"));
            for length in [0, 5, stored.len() - 1] {
                std::fs::write(&damaged, &stored[..length]).unwrap();
                assert!(read(&damaged, inflate).is_none());
            }
            *stored.last_mut().unwrap() ^= 1;
            std::fs::write(&damaged, stored).unwrap();
            assert!(read(&damaged, inflate).is_none());
        }
    }
}
