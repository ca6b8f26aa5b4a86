//! Version dispatch: one struct reads every version of a stored type.
//!
//! A format without field names gives a sequence, whose leading version says which fields follow.
//! The others give a map, whose keys may come in any order, so it is read whole and then checked
//! against its version. Nothing is buffered, and so a name must keep its type in every version.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, DeserializeSeed, Error as _, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// Declares the stored form of a type, with `Serialize` and `Deserialize`.
///
/// ```text
/// versioned! {
///     #[versions(1..=2)]
///     pub(super) struct Cut<L: Label> {
///         positive: L,
///         #[versions(1..=1)]
///         threshold: f64,
///         #[versions(2..)]
///         thresholds: Vec<Exact>,
///     }
/// }
/// ```
///
/// The struct gains a first field, `version: u32`. A marked field of type `T` becomes an
/// `Option<T>`, which is `Some` in the versions that have it. The fields of a released version keep
/// their order. An unknown field is an error, and so is a missing field unless it is an `Option`,
/// because TOML leaves out `None`.
macro_rules! versioned {
    (
        $(#[doc = $doc:literal])*
        #[versions(1..=$newest:literal)]
        $visibility:vis struct $name:ident $(<$($generic:ident $(: $bound:ident)?),+>)? {
            $(
                $(#[doc = $field_doc:literal])*
                $(#[versions($versions:expr)])?
                $field:ident: $type:ty,
            )+
        }
    ) => {
        $(#[doc = $doc])*
        $visibility struct $name $(<$($generic $(: $bound)?),+>)? {
            version: u32,
            $($(#[doc = $field_doc])* $field: versioned!(@type $type $(, $versions)?),)+
        }

        const _: () = {
            use serde::ser::SerializeStruct as _;
            use $crate::base::stored::versions;

            const LAYOUT: versions::Layout = versions::Layout {
                name: stringify!($name),
                newest: $newest,
                fields: &["version", $(stringify!($field)),+],
                in_version: &[|_| true, $(versioned!(@has $($versions)?)),+],
            };

            impl $(<$($generic: serde::Serialize $(+ $bound)?),+>)? serde::Serialize
                for $name $(<$($generic),+>)?
            {
                fn serialize<S>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error>
                where
                    S: serde::Serializer,
                {
                    let len = LAYOUT.fields_of(self.version).count();
                    let mut out = serializer.serialize_struct(LAYOUT.name, len)?;
                    out.serialize_field("version", &self.version)?;
                    $(versioned!(@write out, self, $field $(, $versions)?);)+
                    out.end()
                }
            }

            impl<'de $($(, $generic: serde::Deserialize<'de> $(+ $bound)?)+)?>
                serde::Deserialize<'de> for $name $(<$($generic),+>)?
            {
                fn deserialize<D>(deserializer: D) -> std::result::Result<Self, D::Error>
                where
                    D: serde::Deserializer<'de>,
                {
                    versions::read(&LAYOUT, deserializer)
                }
            }

            impl<'de $($(, $generic: serde::Deserialize<'de> $(+ $bound)?)+)?>
                versions::Fields<'de> for $name $(<$($generic),+>)?
            {
                fn read<R>(mut reader: R) -> std::result::Result<Self, R::Error>
                where
                    R: versions::Reader<'de>,
                {
                    $(let mut $field: Option<$type> = None;)+
                    while let Some(name) = reader.next_field()? {
                        $(if name == stringify!($field) {
                            $field = Some(reader.value()?);
                        })+
                    }
                    let version = reader.finish()?;
                    Ok(Self {
                        version,
                        $($field: versioned!(@read version, $field $(, $versions)?),)+
                    })
                }
            }
        };
    };

    (@type $type:ty) => { $type };
    (@type $type:ty, $versions:expr) => { Option<$type> };

    (@has) => { |_| true };
    (@has $versions:expr) => { |version| ($versions).contains(&version) };

    (@write $out:ident, $stored:ident, $field:ident) => {
        $out.serialize_field(stringify!($field), &$stored.$field)?
    };
    (@write $out:ident, $stored:ident, $field:ident, $versions:expr) => {
        if ($versions).contains(&$stored.version) {
            let Some(value) = &$stored.$field else {
                let message = concat!("no value to save as `", stringify!($field), "`");
                return Err(serde::ser::Error::custom(message));
            };
            $out.serialize_field(stringify!($field), value)?;
        }
    };

    (@read $version:ident, $field:ident) => {
        versions::or_missing::<_, R::Error>($field, stringify!($field))?
    };
    (@read $version:ident, $field:ident, $versions:expr) => {
        if ($versions).contains(&$version) {
            Some(versioned!(@read $version, $field))
        } else {
            None
        }
    };
}
pub(crate) use versioned;

const NEWER: &str = "saved by a newer release of counterweight: upgrade it";

/// The fields of all versions of a type, of which the first is `version`.
pub(crate) struct Layout {
    pub(crate) name: &'static str,
    pub(crate) newest: u32,
    pub(crate) fields: &'static [&'static str],
    /// For each field, whether a version has it.
    pub(crate) in_version: &'static [fn(u32) -> bool],
}

impl Layout {
    pub(crate) fn fields_of(&self, version: u32) -> impl Iterator<Item = &'static str> {
        let fields = self.fields.iter().zip(self.in_version);
        fields.filter_map(move |(&field, has)| has(version).then_some(field))
    }

    fn check<E: de::Error>(&self, version: u32) -> Result<u32, E> {
        let name = self.name;
        match version {
            0 => Err(E::custom("there is no format version 0")),
            known if known <= self.newest => Ok(known),
            _ => Err(E::custom(format_args!(
                "this `{name}` has format version {version}, so it was {NEWER}"
            ))),
        }
    }
}

/// A struct declared with [`versioned`].
pub(crate) trait Fields<'de>: Sized {
    fn read<R: Reader<'de>>(reader: R) -> Result<Self, R::Error>;
}

/// The saved fields of one value.
pub(crate) trait Reader<'de> {
    type Error: de::Error;

    /// The field whose value comes next: one of the layout's, other than `version`.
    fn next_field(&mut self) -> Result<Option<&'static str>, Self::Error>;

    fn value<T: Deserialize<'de>>(&mut self) -> Result<T, Self::Error>;

    /// The version, if it has all the fields that were read.
    fn finish(self) -> Result<u32, Self::Error>;
}

pub(crate) fn read<'de, T: Fields<'de>, D: Deserializer<'de>>(
    layout: &'static Layout,
    deserializer: D,
) -> Result<T, D::Error> {
    deserializer.deserialize_struct(layout.name, layout.fields, Dispatch(layout, PhantomData))
}

struct Dispatch<T>(&'static Layout, PhantomData<T>);

impl<'de, T: Fields<'de>> Visitor<'de> for Dispatch<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a saved `{}`", self.0.name)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut values: A) -> Result<T, A::Error> {
        let missing = || A::Error::missing_field("version");
        let version = values.next_element()?.ok_or_else(missing)?;
        T::read(Sequence {
            version: self.0.check::<A::Error>(version)?,
            layout: self.0,
            position: 0,
            values,
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<T, A::Error> {
        T::read(Map {
            layout: self.0,
            version: None,
            seen: Vec::new(),
            unknown: None,
            entries,
        })
    }
}

struct Sequence<A> {
    layout: &'static Layout,
    version: u32,
    position: usize,
    values: A,
}

impl<'de, A: SeqAccess<'de>> Reader<'de> for Sequence<A> {
    type Error = A::Error;

    fn next_field(&mut self) -> Result<Option<&'static str>, A::Error> {
        self.position += 1;
        Ok(self.layout.fields_of(self.version).nth(self.position))
    }

    fn value<T: Deserialize<'de>>(&mut self) -> Result<T, A::Error> {
        let short = || A::Error::invalid_length(self.position, &"every field of its version");
        self.values.next_element()?.ok_or_else(short)
    }

    fn finish(self) -> Result<u32, A::Error> {
        Ok(self.version)
    }
}

struct Map<A> {
    layout: &'static Layout,
    version: Option<u32>,
    seen: Vec<&'static str>,
    /// The first key that no version has. Its error comes last, as the version may explain it.
    unknown: Option<String>,
    entries: A,
}

impl<'de, A: MapAccess<'de>> Reader<'de> for Map<A> {
    type Error = A::Error;

    fn next_field(&mut self) -> Result<Option<&'static str>, A::Error> {
        while let Some(key) = (self.entries).next_key_seed(Key(self.layout, self.version))? {
            match key {
                Ok(field) if self.seen.contains(&field) => {
                    return Err(A::Error::duplicate_field(field));
                }
                Ok(field) => {
                    self.seen.push(field);
                    if field != "version" {
                        return Ok(Some(field));
                    }
                    let version = self.entries.next_value()?;
                    self.version = Some(self.layout.check::<A::Error>(version)?);
                }
                Err(unknown) => {
                    self.unknown.get_or_insert(unknown);
                    self.entries.next_value::<IgnoredAny>()?;
                }
            }
        }
        Ok(None)
    }

    fn value<T: Deserialize<'de>>(&mut self) -> Result<T, A::Error> {
        let value = self.entries.next_value();
        value.map_err(|error| match self.version {
            Some(_) => error,
            None => maybe_newer(error),
        })
    }

    fn finish(self) -> Result<u32, A::Error> {
        let version = (self.version).ok_or_else(|| A::Error::missing_field("version"))?;
        let fields: Vec<&str> = self.layout.fields_of(version).collect();
        let mut keys = self.unknown.as_deref().into_iter().chain(self.seen);
        match keys.find(|key| !fields.contains(key)) {
            None => Ok(version),
            Some(key) => Err(A::Error::custom(format_args!(
                "unknown field `{key}`: version {version} of `{}` has `{}`",
                self.layout.name,
                fields.join("`, `")
            ))),
        }
    }
}

/// No format can continue after an error, so a version that comes later stays unknown.
fn maybe_newer<E: de::Error>(error: E) -> E {
    let message = error.to_string();
    if message.contains(NEWER) {
        error
    } else {
        let message = message.trim_end();
        E::custom(format_args!("{message}; it is damaged, or was {NEWER}"))
    }
}

/// Reads a key, given the version if that is known, as a field or else as its own text.
struct Key(&'static Layout, Option<u32>);

impl<'de> DeserializeSeed<'de> for Key {
    type Value = Result<&'static str, String>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for Key {
    type Value = Result<&'static str, String>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a field")
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        let field = self.0.fields.iter().copied().find(|&field| field == key);
        Ok(field.ok_or_else(|| key.to_owned()))
    }

    fn visit_bytes<E: de::Error>(self, key: &[u8]) -> Result<Self::Value, E> {
        self.visit_str(&String::from_utf8_lossy(key))
    }

    /// Packed CBOR numbers the fields, from the version at 0.
    fn visit_u64<E>(self, key: u64) -> Result<Self::Value, E> {
        let mut fields = (0..).zip(self.0.fields_of(self.1.unwrap_or(1)));
        let field = fields.find_map(|(position, field)| (position == key).then_some(field));
        Ok(field.ok_or_else(|| key.to_string()))
    }
}

/// The value that was read. Failing that, `None` if `T` is an `Option`, and otherwise an error.
pub(crate) fn or_missing<'de, T: Deserialize<'de>, E: de::Error>(
    value: Option<T>,
    field: &'static str,
) -> Result<T, E> {
    value.map_or_else(|| T::deserialize(Missing(field, PhantomData)), Ok)
}

struct Missing<E>(&'static str, PhantomData<E>);

impl<'de, E: de::Error> Deserializer<'de> for Missing<E> {
    type Error = E;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, E> {
        Err(E::missing_field(self.0))
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, E> {
        visitor.visit_none()
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
