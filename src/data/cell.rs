//! One input cell, and how each kind of column reads it.

use std::borrow::Cow;

use crate::Error;

/// A value for a cell of a [`Table`](super::Table) or a [`Row`](super::Row): a float, an integer, a
/// `bool`, a `char` or text, also by reference or in an `Option`. The trait is sealed.
///
/// `None`, NaN and blank text are missing values.
pub trait Cell: sealed::Sealed {}

impl<T: sealed::Sealed + ?Sized> Cell for T {}

pub(super) use sealed::CellValue;

mod sealed {
    use std::borrow::Cow;
    use std::rc::Rc;
    use std::sync::Arc;

    #[derive(Debug, Clone, PartialEq)]
    pub enum CellValue<'a> {
        Missing,
        Float(f64),
        Integer(i128),
        Bool(bool),
        Text(Cow<'a, str>),
    }

    pub trait Sealed {
        fn value(&self) -> CellValue<'_>;
    }

    macro_rules! cells {
        ($($type:ty),+ => |$cell:ident| $value:expr) => {$(
            impl Sealed for $type {
                fn value(&self) -> CellValue<'_> {
                    let $cell = self;
                    $value
                }
            }
        )+};
    }

    cells!(f32, f64 => |cell| if cell.is_nan() { CellValue::Missing } else { CellValue::Float(crate::Float::to_f64(*cell)) });
    cells!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize => |cell| CellValue::Integer(*cell as i128));
    cells!(bool => |cell| CellValue::Bool(*cell));
    cells!(char => |cell| CellValue::Text(cell.to_string().into()));
    cells!(str, String, Box<str>, Rc<str>, Arc<str>, Cow<'_, str> => |cell| CellValue::Text(Cow::Borrowed(cell)));

    impl<T: Sealed> Sealed for Option<T> {
        fn value(&self) -> CellValue<'_> {
            self.as_ref().map_or(CellValue::Missing, T::value)
        }
    }

    impl<T: Sealed + ?Sized> Sealed for &T {
        fn value(&self) -> CellValue<'_> {
            T::value(self)
        }
    }
}

pub(super) fn value(cell: &impl Cell) -> CellValue<'_> {
    cell.value()
}

/// How programs write a missing number, besides a blank and `NaN`.
const MISSING: [&str; 5] = ["na", "n/a", "#n/a", "null", "none"];
/// The largest integer up to which an `f64` holds every one.
const EXACT: f64 = (1_u64 << 53) as f64;

/// The error says what was expected.
type Parsed<T> = Result<T, &'static str>;

impl CellValue<'_> {
    pub(super) fn into_owned(self) -> CellValue<'static> {
        match self {
            Self::Missing => CellValue::Missing,
            Self::Float(value) => CellValue::Float(value),
            Self::Integer(value) => CellValue::Integer(value),
            Self::Bool(value) => CellValue::Bool(value),
            Self::Text(text) => CellValue::Text(Cow::Owned(text.into_owned())),
        }
    }

    /// NaN if it is missing.
    pub(super) fn number(&self) -> Parsed<f64> {
        let number = match self {
            Self::Missing => f64::NAN,
            Self::Float(value) => *value,
            Self::Integer(value) => *value as f64,
            Self::Bool(value) => f64::from(*value),
            Self::Text(text) => parse(text.trim_matches(is_blank))?,
        };
        match number.is_infinite() {
            true => Err("a finite number, or a missing value"),
            false => Ok(number),
        }
    }

    pub(super) fn integer(&self) -> Parsed<f64> {
        match self.number()? {
            number if number.abs() >= EXACT => Err("an integer below 2^53 (an id is a category)"),
            number if number.fract().abs() > 0.0 => Err("a whole number"),
            number => Ok(number),
        }
    }

    /// Writes the value's level to `level`: trimmed, with single inner spaces, and in lower case
    /// unless `keep_case`. It is empty for a missing value.
    pub(super) fn write_level(&self, keep_case: bool, level: &mut String) {
        level.clear();
        for word in self.text().split(is_blank).filter(|word| !word.is_empty()) {
            if !level.is_empty() {
                level.push(' ');
            }
            match keep_case {
                true => level.push_str(word),
                false if word.is_ascii() => {
                    level.extend(word.chars().map(|letter| letter.to_ascii_lowercase()));
                }
                // Converts through upper case, so that "ẞ" and "ß" match "SS", and a final "ς"
                // matches "Σ".
                false => level.extend(
                    word.chars()
                        .flat_map(char::to_lowercase)
                        .flat_map(char::to_uppercase)
                        .flat_map(char::to_lowercase),
                ),
            }
        }
    }

    /// The error for this value in the column `name`.
    pub(super) fn error(&self, name: &str, row: Option<usize>, expected: &str) -> Error {
        let text: String = self.text().chars().take(40).collect();
        let place = row.map(|row| format!(" in row {row}")).unwrap_or_default();
        Error::column(name, format!("has {text:?}{place}: expected {expected}"))
    }

    fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Missing => "".into(),
            Self::Float(value) => (value + 0.0).to_string().into(),
            Self::Integer(value) => value.to_string().into(),
            Self::Bool(value) => value.to_string().into(),
            Self::Text(text) => Cow::Borrowed(text),
        }
    }
}

/// Whitespace or a zero-width space, such as the byte order mark that starts some files.
fn is_blank(letter: char) -> bool {
    letter.is_whitespace() || matches!(letter, '\u{feff}' | '\u{200b}')
}

fn parse(text: &str) -> Parsed<f64> {
    let is = |word: &&str| text.eq_ignore_ascii_case(word);
    match text.parse() {
        Ok(number) => Ok(number),
        Err(_) if text.is_empty() || MISSING.iter().any(is) => Ok(f64::NAN),
        Err(_) if is(&"true") || is(&"false") => Ok(f64::from(is(&"true"))),
        Err(_) if text.contains(',') => {
            Err("a number without a comma, which may mean decimals or thousands")
        }
        Err(_) => Err("a number, or an empty cell"),
    }
}
