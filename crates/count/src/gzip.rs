//! The gzip in which maps and imported programs are stored.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use serde::Serialize;
use serde::de::DeserializeOwned;

/// What gzip may unpack to, in bytes.
pub struct Limit {
    /// Allowed however small it is packed, since generated code packs very well.
    always: usize,
    most: usize,
}

/// All of SQLite's map takes 4 MB.
const JSON: Limit = Limit { always: 32 << 20, most: 1 << 30 };
/// The limit for one module. LLVM's own largest modules take a tenth of it.
pub const IR: Limit = Limit { always: 256 << 20, most: 4 << 30 };
/// Most maps and IR unpack to 4 to 20 times their size, long template names to 200, and a bomb to 1,000 times.
const MOST_GROWTH: usize = 500;

pub fn compress(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(2));
    encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("memory can be written to")
}

pub fn decompress(compressed: &[u8], limit: Limit) -> Result<Vec<u8>, String> {
    let most = compressed.len().saturating_mul(MOST_GROWTH).clamp(limit.always, limit.most);
    let mut bytes = Vec::new();
    match GzDecoder::new(compressed).take(most as u64 + 1).read_to_end(&mut bytes) {
        Ok(length) if length > most => Err(format!(
            "{} bytes of gzip unpack to more than the limit of {most}",
            compressed.len()
        )),
        Ok(_) => Ok(bytes),
        Err(error) => Err(format!("its gzip is damaged ({error})")),
    }
}

pub fn compress_json(value: &impl Serialize) -> Vec<u8> {
    compress(&serde_json::to_vec(value).expect("plain data can be written as JSON"))
}

pub fn decompress_json<T: DeserializeOwned>(compressed: &[u8]) -> Result<T, String> {
    serde_json::from_slice(&decompress(compressed, JSON)?).map_err(|error| error.to_string())
}
