//! Numbers that text formats would round or reject. The two types differ only in how they are
//! written.

use std::fmt;

use serde::de::{self, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// A number whose last bit matters, as that of a threshold does to tied scores. Text formats get it
/// as a string, because `serde_json` may by default read a number one bit off.
///
/// It also reads what was written as an `f64` or as an [`Extended`], in any format.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Exact(pub(crate) f64);

impl Serialize for Exact {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(&format_args!("{:?}", self.0))
        } else {
            serializer.serialize_f64(self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Exact {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // `is_human_readable` shows only that the format is self-describing: the buffer behind
        // `#[serde(tag)]` returns true for binary formats too.
        let value = if deserializer.is_human_readable() {
            deserializer.deserialize_any(Number)?
        } else {
            deserializer.deserialize_f64(Number)?
        };
        if value.is_nan() {
            return Err(de::Error::invalid_value(Unexpected::Float(value), &Number));
        }
        Ok(Self(value))
    }
}

/// A figure to report, which may be infinite. Text formats get a plain number that other programs
/// can read, or else `"inf"` or `"-inf"`, since JSON has neither.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Extended(pub(crate) f64);

impl Serialize for Extended {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.is_infinite() {
            Exact(self.0).serialize(serializer)
        } else {
            serializer.serialize_f64(self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Extended {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Exact::deserialize(deserializer).map(|exact| Self(exact.0))
    }
}

struct Number;

impl<'de> Visitor<'de> for Number {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a number other than NaN, or a string such as "0.5" or "inf""#)
    }

    fn visit_f64<E>(self, value: f64) -> Result<f64, E> {
        Ok(value)
    }

    fn visit_i64<E>(self, value: i64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_u64<E>(self, value: u64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_i128<E>(self, value: i128) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_u128<E>(self, value: u128) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<f64, E> {
        let invalid = |_| E::invalid_value(Unexpected::Str(text), &self);
        text.parse().map_err(invalid)
    }

    /// With its feature `arbitrary_precision`, `serde_json` hands a number over as a map.
    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<f64, A::Error> {
        match map.next_key::<String>()?.as_deref() {
            Some("$serde_json::private::Number") => self.visit_str(&map.next_value::<String>()?),
            _ => Err(de::Error::invalid_type(Unexpected::Map, &self)),
        }
    }
}
