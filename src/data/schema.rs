//! What is known about the columns.

use std::sync::Arc;

use super::cell::CellValue;
use crate::{Error, Result};

/// A description of the columns: their number, which are categorical and, for a
/// [`Table`](super::Table), their names and levels.
///
/// A fitted pipeline keeps the schema that it was trained on, and gives it to every step. A clone
/// shares the names and levels.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    doc = crate::base::stored::note!(),
    derive(serde::Serialize, serde::Deserialize),
    serde(into = "stored::Schema", try_from = "stored::Schema")
)]
pub struct Schema {
    ncols: usize,
    /// Ascending.
    categorical: Vec<usize>,
    /// One for each column, or none if the columns have no names.
    pub(super) columns: Arc<[NamedColumn]>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields, rename = "Column")
)]
pub(super) struct NamedColumn {
    pub(super) name: String,
    pub(super) kind: ColumnKind,
}

#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename = "Kind", rename_all = "snake_case")
)]
pub(super) enum ColumnKind {
    Number,
    Integer,
    Category {
        /// Sorted and distinct. A cell holds its level's position.
        levels: Vec<String>,
        keep_case: bool,
    },
}

impl ColumnKind {
    /// A category whose levels are still to be read.
    pub(super) fn empty_category(keep_case: bool) -> Self {
        let levels = Vec::new();
        Self::Category { levels, keep_case }
    }
}

impl Schema {
    /// Columns of numbers, without names.
    pub(crate) fn unnamed(ncols: usize) -> Self {
        Self {
            ncols,
            categorical: Vec::new(),
            columns: Arc::default(),
        }
    }

    pub(super) fn named(columns: Vec<NamedColumn>) -> Result<Self> {
        let mut names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
        names.sort_unstable();
        if let Some(pair) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::column(
                pair[0],
                "occurs twice: give each column its own name",
            ));
        }
        let is_category = |&at: &usize| matches!(columns[at].kind, ColumnKind::Category { .. });
        Ok(Self {
            ncols: columns.len(),
            categorical: (0..columns.len()).filter(is_category).collect(),
            columns: columns.into(),
        })
    }

    /// Marks these `columns` as categorical too, as a `categorical_columns` option declares.
    pub(crate) fn with_categories(mut self, columns: &[usize]) -> Result<Self> {
        if let Some(column) = columns.iter().find(|&&column| column >= self.ncols) {
            let found = format_args!("a list with column {column}");
            let expected = format!("columns below {}", self.ncols);
            return Err(Error::parameter("categorical_columns", found, expected));
        }
        self.categorical.extend(columns);
        self.categorical.sort_unstable();
        self.categorical.dedup();
        Ok(self)
    }

    /// The schema of a preparation's output. For each output column, `sources` has the categorical
    /// or integer input column that it repeats, if any.
    pub(crate) fn derived(&self, sources: &[Option<usize>]) -> Result<Self> {
        let is_category = |source: usize| self.categorical.binary_search(&source).is_ok();
        let categorical = (0..sources.len()).filter(|&at| sources[at].is_some_and(is_category));
        let categorical = Vec::from_iter(categorical);
        if !self.is_named() {
            return Self::unnamed(sources.len()).with_categories(&categorical);
        }
        let is_in_place = sources.len() == self.ncols
            && categorical == self.categorical
            && (sources.iter().enumerate())
                .all(|(at, source)| source.is_none_or(|from| from == at));
        let column = |(at, source): (usize, &Option<usize>)| NamedColumn {
            name: match is_in_place {
                true => self.columns[at].name.clone(),
                false => at.to_string(),
            },
            kind: source.map_or(ColumnKind::Number, |source| {
                self.columns[source].kind.clone()
            }),
        };
        Self::named(sources.iter().enumerate().map(column).collect())?.with_categories(&categorical)
    }

    /// The number of columns.
    pub fn ncols(&self) -> usize {
        self.ncols
    }

    /// The names of a table's columns, in order. An array has none.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// The position of the column with this name. If no name is exactly that, spaces and letter
    /// case are ignored.
    ///
    /// # Errors
    ///
    /// If no column matches, or several do.
    pub fn position(&self, name: &str) -> Result<usize> {
        Names::new(self.names()).find(name)
    }

    /// The [`position`](Self::position) of each of `names`.
    pub(super) fn positions(&self, names: &[&str]) -> Result<Vec<usize>> {
        let index = Names::new(self.names());
        names.iter().map(|name| index.find(name)).collect()
    }

    /// The position of each of this schema's columns among the `served` names.
    pub(super) fn positions_among(&self, served: &[&str]) -> Result<Vec<usize>> {
        if self.names().eq(served.iter().copied()) {
            return Ok((0..self.ncols).collect());
        }
        let names = Names::new(served.iter().copied());
        let positions = self.names().map(|name| names.find(name));
        let positions = positions.collect::<Result<Vec<_>>>()?;
        // One served column must not match two names that differ only in case.
        let mut uses = vec![0; served.len()];
        positions.iter().for_each(|&at| uses[at] += 1);
        match (self.names().zip(&positions)).find(|&(name, &at)| uses[at] > 1 && served[at] != name)
        {
            Some((name, _)) => Err(missing(name)),
            None => Ok(positions),
        }
    }

    /// The columns that hold category codes, ascending.
    pub fn categorical_columns(&self) -> &[usize] {
        &self.categorical
    }

    /// A table's columns of [whole numbers](super::TableBuilder::integer), ascending.
    pub fn integer_columns(&self) -> Vec<usize> {
        let is_integer = |at: &usize| {
            self.columns[*at].kind == ColumnKind::Integer
                && self.categorical.binary_search(at).is_err()
        };
        (0..self.columns.len()).filter(is_integer).collect()
    }

    /// The levels of a table's categorical column, sorted. A level's code is its position in this
    /// list. An unseen level has the code after the last, and a missing value is NaN.
    pub fn levels(&self, column: usize) -> Option<&[String]> {
        match &self.columns.get(column)?.kind {
            ColumnKind::Category { levels, .. } => Some(levels),
            ColumnKind::Number | ColumnKind::Integer => None,
        }
    }

    /// Whether this is a table's schema. NaN is then known to mean a missing value.
    pub(crate) fn is_named(&self) -> bool {
        !self.columns.is_empty()
    }
}

/// Names, ready to be looked up.
struct Names<'a> {
    /// Each name normalised, as given, and its position. Sorted.
    sorted: Vec<(String, &'a str, usize)>,
}

impl<'a> Names<'a> {
    fn new(names: impl Iterator<Item = &'a str>) -> Self {
        let mut sorted: Vec<_> = names
            .zip(0..)
            .map(|(name, at)| (normalized(name), name, at))
            .collect();
        sorted.sort_unstable();
        Self { sorted }
    }

    fn find(&self, name: &str) -> Result<usize> {
        let key = normalized(name);
        let from = self.sorted.partition_point(|entry| entry.0 < key);
        let alike = self.sorted[from..]
            .iter()
            .take_while(|entry| entry.0 == key);
        let (exact, others): (Vec<_>, Vec<_>) = alike.partition(|entry| entry.1 == name);
        match (&exact[..], &others[..]) {
            ([(_, _, at)], _) | ([], [(_, _, at)]) => Ok(*at),
            ([], []) => Err(missing(name)),
            _ => Err(Error::column(
                name,
                "matches several columns: keep one of them",
            )),
        }
    }
}

fn missing(name: &str) -> Error {
    Error::column(name, "is missing: add it, or check its spelling")
}

fn normalized(name: &str) -> String {
    let mut key = String::new();
    CellValue::Text(name.into()).write_level(false, &mut key);
    key
}

#[cfg(feature = "serde")]
mod stored {
    use super::{ColumnKind, NamedColumn};
    use crate::base::input;
    use crate::base::stored::versioned;
    use crate::{Error, Result};

    versioned! {
        #[versions(1..=1)]
        pub(super) struct Schema {
            ncols: usize,
            categorical: Vec<usize>,
            columns: Vec<NamedColumn>,
        }
    }

    impl From<super::Schema> for Schema {
        fn from(schema: super::Schema) -> Self {
            Self {
                version: 1,
                ncols: schema.ncols,
                categorical: schema.categorical,
                columns: schema.columns.to_vec(),
            }
        }
    }

    impl TryFrom<Schema> for super::Schema {
        type Error = Error;

        fn try_from(stored: Schema) -> Result<Self> {
            if stored.columns.is_empty() {
                return Self::unnamed(stored.ncols).with_categories(&stored.categorical);
            }
            input::same_length(("columns", stored.columns.len()), ("ncols", stored.ncols))?;
            for NamedColumn { name, kind } in &stored.columns {
                if matches!(kind, ColumnKind::Category { levels, .. } if !levels.is_sorted_by(|a, b| a < b))
                {
                    return Err(Error::column(
                        name,
                        "has levels that are not sorted and distinct",
                    ));
                }
            }
            Self::named(stored.columns)?.with_categories(&stored.categorical)
        }
    }
}
