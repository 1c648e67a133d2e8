//! Structures as bytes, for a scratch file that the same process will read back.

use postcard::ser_flavors::Size;
use serde::{Serialize, de::DeserializeOwned};

use crate::error::{Error, Result};
use crate::room::room_for;

pub fn pack(value: &impl Serialize) -> Result<Vec<u8>> {
    let size = postcard::serialize_with_flavor(value, Size::default()).map_err(damaged)?;
    room_for(size, 1)?;
    postcard::to_extend(value, Vec::with_capacity(size)).map_err(damaged)
}

pub fn unpack<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(damaged)
}

/// The same on every machine.
pub fn digest(bytes: &[u8]) -> u64 {
    twox_hash::XxHash3_64::oneshot(bytes)
}

fn damaged(_: postcard::Error) -> Error {
    Error::Invalid("A shard is damaged.".into())
}

/// For `#[serde(with)]`: a long vector is copied whole, and not number by number.
pub mod verbatim {
    use bytemuck::Pod;
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<T: Pod, S: Serializer>(items: &[T], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(bytemuck::cast_slice(items))
    }

    pub fn deserialize<'de, T: Pod, D: Deserializer<'de>>(from: D) -> Result<Vec<T>, D::Error> {
        let items = <&[u8]>::deserialize(from)?.chunks_exact(size_of::<T>());
        Ok(items.map(bytemuck::pod_read_unaligned).collect())
    }
}
