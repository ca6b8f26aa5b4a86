//! From a cell to its bin.

/// The bin of a missing number, and of a missing level where each level has a bin.
pub(super) const MISSING: u8 = 0;

/// A column as the trees see it.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Feature {
    pub(super) column: usize,
    pub(super) bins: Bins,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Bins {
    /// Up to 254 ascending cuts. A value's bin is 1 plus the number of cuts below it.
    Numbers(Vec<f64>),
    Levels(Levels),
}

/// The bins of category codes.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Levels {
    /// Ascending.
    pub(super) codes: Vec<f64>,
    /// One for each code.
    pub(super) bins: Vec<u8>,
    pub(super) missing: u8,
    /// The bin of every other code.
    pub(super) other: u8,
    /// Whether the bins have an order, as when levels are [binned by their rate](super::rates).
    pub(super) is_ordered: bool,
}

impl Levels {
    #[inline]
    fn bin(&self, cell: f64) -> u8 {
        // A table's codes are their own positions, unless training lacked a level.
        let at = match self.codes.get(cell as usize) {
            Some(&code) if code == cell => cell as usize,
            _ => self.codes.partition_point(|&code| code < cell),
        };
        match self.codes.get(at) {
            Some(&code) if code == cell => self.bins[at],
            _ if cell.is_nan() => self.missing,
            _ => self.other,
        }
    }
}

impl Bins {
    #[inline]
    pub(super) fn of(&self, cell: f64) -> u8 {
        match self {
            Self::Numbers(cuts) => {
                let bin = 1 + cuts.partition_point(|&cut| cut < cell) as u8;
                if cell.is_nan() { MISSING } else { bin }
            }
            Self::Levels(levels) => levels.bin(cell),
        }
    }

    /// The number of bins, including empty ones.
    pub(super) fn len(&self) -> usize {
        match self {
            Self::Numbers(cuts) => cuts.len() + 2,
            Self::Levels(levels) => {
                let bins = levels.bins.iter().chain([&levels.missing, &levels.other]);
                1 + usize::from(*bins.max().unwrap_or(&0))
            }
        }
    }

    pub(super) fn is_ordered(&self) -> bool {
        !matches!(self, Self::Levels(levels) if !levels.is_ordered)
    }
}

/// The features of a model, in the order of their columns.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct FeatureSet {
    pub(super) features: Vec<Feature>,
    /// Each feature's bin for a cell that a sparse row leaves out.
    pub(super) zeros: Vec<u8>,
}

impl FeatureSet {
    pub(super) fn new(features: Vec<Feature>) -> Self {
        let zeros = features
            .iter()
            .map(|feature| feature.bins.of(0.0))
            .collect();
        Self { features, zeros }
    }

    /// The features of one column, with their positions.
    pub(super) fn of_column(&self, column: usize) -> impl Iterator<Item = (usize, &Feature)> {
        let first = self
            .features
            .partition_point(|feature| feature.column < column);
        (first..)
            .zip(&self.features[first..])
            .take_while(move |(_, feature)| feature.column == column)
    }
}
