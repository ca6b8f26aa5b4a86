//! What the test suites share: seeded data, layouts, thread pools and the real data sets.

// Each test executable uses its own part of this module.
#![allow(dead_code)]

use std::path::PathBuf;

use ndarray::{Array1, Array2, Axis, ShapeBuilder, s};
use proptest::test_runner::{Config, RngSeed};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

/// A seeded property-test configuration that writes no files.
pub fn cases(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn rng(seed: u64) -> Xoshiro256PlusPlus {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

pub fn gaussian(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut rng = rng(seed);
    Array2::from_shape_simple_fn((rows, columns), || rng.sample(StandardNormal))
}

/// The same matrix stored row-major, column-major, strided and reversed.
pub fn layouts<T: Clone + Default>(x: &Array2<T>) -> Vec<Array2<T>> {
    let (rows, columns) = x.dim();
    let mut reversed = Array2::default((rows, columns));
    reversed.invert_axis(Axis(0));
    reversed.invert_axis(Axis(1));
    let mut all = vec![
        Array2::default((rows, columns)),
        Array2::default((rows, columns).f()),
        Array2::default((2 * rows, 3 * columns)).slice_move(s![..;2, ..;3]),
        reversed,
    ];
    all.iter_mut().for_each(|layout| layout.assign(x));
    all
}

/// The same vector stored contiguous, strided and reversed.
pub fn vector_layouts<T: Clone>(values: &[T]) -> Vec<Array1<T>> {
    let doubled: Array1<T> = values
        .iter()
        .flat_map(|value| [value.clone(), value.clone()])
        .collect();
    let backwards: Array1<T> = values.iter().rev().cloned().collect();
    vec![
        values.to_vec().into(),
        doubled.slice_move(s![..;2]),
        backwards.slice_move(s![..;-1]),
    ]
}

/// Runs `task` on a rayon pool of its own.
pub fn on_threads<T: Send>(threads: usize, task: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .unwrap()
        .install(task)
}

/// A JSON file under `tests/fixtures`.
pub fn fixture(name: &str) -> serde_json::Value {
    let path = PathBuf::from(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures")
        .join(name);
    serde_json::from_str(&std::fs::read_to_string(path).unwrap()).unwrap()
}

/// Checks that `value` is saved exactly as the fixture `stored/v1/<name>.json`, that the fixture
/// loads as `value`, and that a format without field names carries it too.
pub fn assert_stored<T>(name: &str, value: &T)
where
    T: serde::Serialize + serde::de::DeserializeOwned + PartialEq + std::fmt::Debug,
{
    let saved = fixture(&format!("stored/v1/{name}.json"));
    assert_eq!(serde_json::to_value(value).unwrap(), saved);
    assert_eq!(
        &serde_json::from_str::<T>(&saved.to_string()).unwrap(),
        value
    );
    assert_eq!(
        &postcard::from_bytes::<T>(&postcard::to_allocvec(value).unwrap()).unwrap(),
        value
    );
}

/// The message with which loading refuses the fixture `name` once `field` is replaced.
pub fn refusal<T>(name: &str, field: &str, replacement: serde_json::Value) -> String
where
    T: serde::de::DeserializeOwned + std::fmt::Debug,
{
    let mut saved = fixture(&format!("stored/v1/{name}.json"));
    saved[field] = replacement;
    serde_json::from_value::<T>(saved).unwrap_err().to_string()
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
