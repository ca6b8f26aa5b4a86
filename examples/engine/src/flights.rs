//! The flights, scored by a model and written as Parquet files.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;

use counterweight::ndarray::{Array2, Axis};
use counterweight::pipeline::{Classifier, Learner, Logistic, Training};
use counterweight::resampling::KeyedSampler;
use datafusion::arrow::array::{ArrayRef, Float64Array, RecordBatch, StringArray, UInt64Array};
use datafusion::parquet::arrow::ArrowWriter;

use crate::Result;

const NUMBERS: usize = 13;
const ROWS_IN_A_FILE: usize = 30_000;

/// A flight's id is its row number.
pub struct Flights {
    pub origins: Vec<String>,
    pub labels: Vec<String>,
    /// The probability of a cancellation.
    pub p: Vec<f64>,
}

pub fn sampler() -> KeyedSampler<String> {
    let rates = [("cancelled".to_owned(), 1.0), ("flown".to_owned(), 0.05)];
    KeyedSampler::new(rates, 42).expect("the rates are valid")
}

/// The rows that the sampler keeps, given the id of each.
pub fn kept(labels: &[String], id_of: fn(usize) -> u64) -> Result<Vec<usize>> {
    let (sampler, mut kept) = (sampler(), Vec::new());
    for (row, label) in labels.iter().enumerate() {
        if sampler.keeps(label, id_of(row))? {
            kept.push(row);
        }
    }
    Ok(kept)
}

impl Flights {
    /// Reads the table, and scores it with a model of its numeric columns, trained on a sample.
    pub fn read(csv: &Path) -> Result<Self> {
        let (mut cells, mut origins, mut labels) = (Vec::new(), Vec::new(), Vec::new());
        for line in fs::read_to_string(csv)?.lines().skip(1) {
            let fields: Vec<&str> = line.split(',').collect();
            for cell in &fields[..NUMBERS] {
                cells.push(if cell.is_empty() {
                    f64::NAN
                } else {
                    cell.parse()?
                });
            }
            origins.push(fields[14].to_owned());
            labels.push(fields[16].to_owned());
        }
        let x = Array2::from_shape_vec((labels.len(), NUMBERS), cells)?;

        let kept = kept(&labels, |row| row as u64)?;
        let y: Vec<String> = kept.iter().map(|&id| labels[id].clone()).collect();
        let model = Logistic::new().fit(&Training::new(&x.select(Axis(0), &kept), &y)?)?;
        let raw = model.probabilities(x.view())?;
        let p = sampler().correction().apply(&raw)?.column(0).to_vec();
        Ok(Self { origins, labels, p })
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        fs::create_dir_all(folder)?;
        let ids = UInt64Array::from_iter_values(0..self.p.len() as u64);
        let all = RecordBatch::try_from_iter([
            ("id", Arc::new(ids) as ArrayRef),
            (
                "origin",
                Arc::new(StringArray::from_iter_values(&self.origins)),
            ),
            (
                "label",
                Arc::new(StringArray::from_iter_values(&self.labels)),
            ),
            ("p", Arc::new(Float64Array::from(self.p.clone()))),
        ])?;
        for start in (0..all.num_rows()).step_by(ROWS_IN_A_FILE) {
            let file = File::create(folder.join(format!("{start}.parquet")))?;
            let mut writer = ArrowWriter::try_new(file, all.schema(), None)?;
            writer.write(&all.slice(start, ROWS_IN_A_FILE.min(all.num_rows() - start)))?;
            writer.close()?;
        }
        Ok(())
    }
}
