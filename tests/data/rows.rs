//! Seeded rows and the real data sets.

use std::path::PathBuf;

use ndarray::{Array1, Array2};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

pub fn rng(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

pub fn gaussian(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut rng = rng(seed);
    Array2::from_shape_simple_fn((rows, columns), || rng.sample(StandardNormal))
}

/// One of the real data sets.
pub struct DataSet {
    pub name: &'static str,
    pub x: Array2<f64>,
    pub y: Array1<String>,
    /// The columns that hold category codes.
    pub categorical: Vec<usize>,
}

pub const DATA_SETS: [&str; 6] = [
    "abalone19",
    "ecoli",
    "german",
    "mammography",
    "page-blocks",
    "satimage",
];

/// Reads `<name>.csv` from the folder that `COUNTERWEIGHT_DATA` names, and fails without it.
pub fn data_set(name: &'static str) -> DataSet {
    let folder =
        std::env::var_os("COUNTERWEIGHT_DATA").expect("set COUNTERWEIGHT_DATA to the data folder");
    let path = PathBuf::from(folder).join(format!("{name}.csv"));
    let text = std::fs::read_to_string(&path)
        .unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let mut lines = text.lines();
    let header: Vec<&str> = lines.next().unwrap().split(',').collect();
    let (mut cells, mut y) = (Vec::new(), Vec::new());
    for line in lines {
        let (features, label) = line.rsplit_once(',').unwrap();
        cells.extend(features.split(',').map(|cell| cell.parse::<f64>().unwrap()));
        y.push(label.to_owned());
    }
    DataSet {
        name,
        x: Array2::from_shape_vec((y.len(), header.len() - 1), cells).unwrap(),
        y: y.into(),
        categorical: (0..header.len())
            .filter(|&column| header[column].starts_with("cat"))
            .collect(),
    }
}

pub fn data_sets() -> impl Iterator<Item = DataSet> {
    DATA_SETS.into_iter().map(data_set)
}
