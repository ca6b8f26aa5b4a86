//! The formats that people save in, each with its default features.

use std::fmt::Debug;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Format {
    /// Its parser may read a number one bit off.
    Json,
    /// As from `serde_json::Value` or a database: `version` is not the first key.
    SortedJson,
    Toml,
    Cbor,
    /// Structs are arrays.
    MessagePack,
    NamedMessagePack,
    Postcard,
}

/// serde reads this through a buffer, which claims to be human-readable.
#[derive(Serialize, Deserialize)]
#[serde(tag = "kind")]
enum Tagged<T> {
    Saved(T),
}

fn text(error: impl ToString) -> String {
    error.to_string()
}

impl Format {
    pub const ALL: [Self; 7] = [
        Self::Json,
        Self::SortedJson,
        Self::Toml,
        Self::Cbor,
        Self::MessagePack,
        Self::NamedMessagePack,
        Self::Postcard,
    ];

    pub fn save(self, value: &impl Serialize) -> Result<Vec<u8>, String> {
        match self {
            Self::Json => serde_json::to_vec(value).map_err(text),
            Self::SortedJson => Self::Json.save(&serde_json::to_value(value).map_err(text)?),
            Self::Toml => toml::to_string(value).map(Vec::from).map_err(text),
            Self::Cbor => {
                let mut bytes = Vec::new();
                ciborium::into_writer(value, &mut bytes).map_err(text)?;
                Ok(bytes)
            }
            Self::MessagePack => rmp_serde::to_vec(value).map_err(text),
            Self::NamedMessagePack => rmp_serde::to_vec_named(value).map_err(text),
            Self::Postcard => postcard::to_extend(value, Vec::new()).map_err(text),
        }
    }

    pub fn load<T: DeserializeOwned>(self, bytes: &[u8]) -> Result<T, String> {
        match self {
            Self::Json | Self::SortedJson => serde_json::from_slice(bytes).map_err(text),
            Self::Toml => toml::from_slice(bytes).map_err(text),
            Self::Cbor => ciborium::from_reader(bytes).map_err(text),
            Self::MessagePack | Self::NamedMessagePack => {
                rmp_serde::from_slice(bytes).map_err(text)
            }
            Self::Postcard => postcard::from_bytes(bytes).map_err(text),
        }
    }

    /// Saves `value` and loads it as a `T`: bare, and inside a tagged enum if the format has those.
    pub fn carry<T: DeserializeOwned>(self, value: &impl Serialize) -> Vec<Result<T, String>> {
        let mut loaded = vec![self.save(value).and_then(|bytes| self.load(&bytes))];
        if self != Self::Postcard {
            let bytes = self.save(&Tagged::Saved(value));
            let tagged = bytes.and_then(|bytes| self.load(&bytes));
            let tagged = tagged.map_err(|error| format!("in a tagged enum: {error}"));
            loaded.push(tagged.map(|Tagged::Saved(value)| value));
        }
        loaded
    }
}

/// `value` as each format gives it back, bare and inside a tagged enum. Every one must load.
#[track_caller]
pub fn round_trips<T: Serialize + DeserializeOwned>(value: &T) -> Vec<(Format, T)> {
    let mut all = Vec::new();
    for format in Format::ALL {
        for loaded in format.carry(value) {
            match loaded {
                Ok(loaded) => all.push((format, loaded)),
                Err(error) => panic!("{format:?}: {error}"),
            }
        }
    }
    all
}

/// Checks that every format gives `value` back to the last bit.
#[track_caller]
pub fn assert_round_trips<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T) {
    for (format, loaded) in round_trips(value) {
        assert_eq!(&loaded, value, "{format:?}");
    }
}
