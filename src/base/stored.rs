//! Pieces of the serialised format.
//!
//! Each stored type converts to and from a private struct whose first field is a [`Version`].
//! Loading validates as the constructors do and keeps every number bit for bit.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::error::{Error, Result};
use super::input;
use super::label::{self, Label};

/// Ends a stored type's doc, since rustdoc does not say which feature a derived impl needs.
macro_rules! note {
    () => {
        "\n\nWith the `serde` feature it can be [saved](crate::manual::interop#saving-what-you-fit)."
    };
}
pub(crate) use note;

/// The format version of one stored type, written as `NUMBER`. Any other is refused on loading.
///
/// Each type names its own, so a new format for one leaves the others readable by older releases.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Version<const NUMBER: u32>;

impl<const NUMBER: u32> Serialize for Version<NUMBER> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(NUMBER)
    }
}

impl<'de, const NUMBER: u32> Deserialize<'de> for Version<NUMBER> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            found if found == NUMBER => Ok(Self),
            other => Err(D::Error::custom(format_args!(
                "format version {other} is unknown to this release of counterweight: upgrade it"
            ))),
        }
    }
}

/// A number that may be infinite. Text formats get `"inf"` and `"-inf"`, since JSON has neither.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Extended(pub(crate) f64);

impl Serialize for Extended {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0.is_infinite() && serializer.is_human_readable() {
            serializer.serialize_str(if self.0 > 0.0 { "inf" } else { "-inf" })
        } else {
            serializer.serialize_f64(self.0)
        }
    }
}

impl<'de> Deserialize<'de> for Extended {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const EXPECTED: &str = r#"expected a number, "inf" or "-inf""#;
        #[derive(Deserialize)]
        #[serde(untagged, expecting = r#"expected a number, "inf" or "-inf""#)]
        enum Written {
            Number(f64),
            Word(String),
        }
        let written = if deserializer.is_human_readable() {
            Written::deserialize(deserializer)?
        } else {
            Written::Number(f64::deserialize(deserializer)?)
        };
        match written {
            Written::Number(value) if !value.is_nan() => Ok(Self(value)),
            Written::Word(word) if word == "inf" => Ok(Self(f64::INFINITY)),
            Written::Word(word) if word == "-inf" => Ok(Self(f64::NEG_INFINITY)),
            _ => Err(D::Error::custom(EXPECTED)),
        }
    }
}

/// A number whose last bit matters, as that of a threshold does to tied scores. Text formats get it
/// as a string, because `serde_json` may by default read a number one bit off.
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
        let value = if deserializer.is_human_readable() {
            String::deserialize(deserializer)?.parse().ok()
        } else {
            Some(f64::deserialize(deserializer)?)
        };
        let value = value.filter(|value: &f64| !value.is_nan()).map(Self);
        value.ok_or_else(|| D::Error::custom("expected a number, other than NaN"))
    }
}

/// Checks that stored classes are distinct and in order.
///
/// They are not sorted on loading: if the label type's order has changed since they were saved,
/// the model's probability columns no longer match it either.
pub(crate) fn check_classes<L: Label>(classes: &[L]) -> Result<()> {
    if label::sorted_classes("classes", classes.iter())?
        .into_iter()
        .eq(classes)
    {
        Ok(())
    } else {
        Err(Error::parameter(
            "classes",
            format_args!("unsorted"),
            "the order of the label type",
        ))
    }
}

/// As [`check_classes`], and that `argument` has one value for each.
pub(crate) fn check_per_class<L: Label>(
    classes: &[L],
    argument: (&'static str, usize),
) -> Result<()> {
    check_classes(classes)?;
    input::same_length(argument, ("classes", classes.len()))
}
