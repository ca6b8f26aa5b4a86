//! Reads the flights of `docs/evidence.md`.

use std::collections::HashMap;

use counterweight::ndarray::{Array1, Array2, Axis};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub struct Flights {
    /// The day of the year, from 1. It is not a feature, since later days are never trained on.
    pub days: Array1<u16>,
    /// Twelve numbers, with NaN if missing, then codes for the carrier, origin and destination.
    pub x: Array2<f64>,
    pub cancelled: Array1<bool>,
}

impl Flights {
    /// Reads the CSV file that the command line names.
    pub fn load() -> Result<Self> {
        let path = std::env::args_os()
            .nth(1)
            .ok_or("give the path of flights.csv")?;
        let text = std::fs::read_to_string(path)?;
        let (mut days, mut cells, mut cancelled) = (Vec::new(), Vec::new(), Vec::new());
        let mut levels: [HashMap<&str, f64>; 3] = Default::default();
        for line in text.lines().skip(1) {
            let fields: Vec<&str> = line.split(',').collect();
            let [day, numbers @ .., carrier, origin, destination, label] = &fields[..] else {
                return Err(format!("too few cells in {line:?}").into());
            };
            days.push(day.parse()?);
            for number in numbers {
                cells.push(if number.is_empty() {
                    f64::NAN
                } else {
                    number.parse()?
                });
            }
            for (codes, name) in levels.iter_mut().zip([carrier, origin, destination]) {
                let next = codes.len() as f64;
                cells.push(*codes.entry(name).or_insert(next));
            }
            cancelled.push(*label == "cancelled");
        }
        Ok(Self {
            x: Array2::from_shape_vec((days.len(), 15), cells)?,
            days: days.into(),
            cancelled: cancelled.into(),
        })
    }

    /// The flights whose row numbers are wanted.
    pub fn filter(&self, is_wanted: impl Fn(usize) -> bool) -> Self {
        let rows: Vec<usize> = (0..self.days.len()).filter(|&row| is_wanted(row)).collect();
        Self {
            days: self.days.select(Axis(0), &rows),
            x: self.x.select(Axis(0), &rows),
            cancelled: self.cancelled.select(Axis(0), &rows),
        }
    }
}
