//! A program for the release to run: it prints its answers, and the bytes that it saves, for each
//! fixture in the folder that the argument names. `fixtures/scripts/stored` builds it.

mod outputs;

use counterweight::cost::{BinaryCosts, CostMatrix, FalseNegative, FalsePositive};
use counterweight::metrics::{BinaryCounts, Guarantee, Running};
use counterweight::pipeline::{Logistic, Pipeline};
use counterweight::resampling::RandomOver;
use outputs::{Stored, Visit};
use serde_json::{Map, Value, json};
use test_data::formats::Format;

struct Record {
    folder: String,
    fits: Value,
    fixtures: Map<String, Value>,
}

impl Visit for Record {
    fn fixture<T: Stored>(&mut self, name: &'static str) {
        let file = || std::fs::read(format!("{}/{name}.json", self.folder)).unwrap();
        let value: T = match self.fits.get(name) {
            Some(fit) => T::deserialize(fit).unwrap(),
            None => Format::Json.load(&file()).unwrap(),
        };
        let answers = value.answers().into_iter();
        let answers = answers.map(|(question, answer)| (question.into(), answer.into()));
        let mut saved = Map::new();
        for format in Format::ALL {
            if let Ok(bytes) = format.save(&value) {
                let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                saved.insert(format!("{format:?}"), hex.into());
            }
        }
        let record = json!({"answers": Map::from_iter(answers), "saved": saved});
        self.fixtures.insert(name.into(), record);
    }
}

fn fits() -> counterweight::Result<Value> {
    let x = outputs::table(0..600);
    let risk = |row: usize| x[[row, 0]] + 3.0 * x[[row, 2]] + (row % 17) as f64;
    let y: Vec<bool> = (0..600).map(|row| risk(row) > 38.0).collect();
    let grade = |row| u8::from(risk(row) > 25.0) + u8::from(y[row]);
    let grades: Vec<u8> = (0..600).map(grade).collect();
    let costs = BinaryCosts::new(FalsePositive(1.0), FalseNegative(9.0))?;
    let distance = |a: &u8, b: &u8| f64::from(a.abs_diff(*b));
    let matrix = CostMatrix::from_fn([0, 1, 2], [0, 1, 2], distance)?;

    let learner = || Logistic::new().categorical_columns(&[2]);
    let sampled = || Pipeline::new(learner()).sampler(RandomOver::new());
    Ok(json!({
        "pipeline_with_guarantee": sampled().fit_binary(&x, &y, &true, Guarantee::recall(0.8), 1)?,
        "pipeline_without_calibration": sampled().calibrate(false).fit_binary(&x, &y, &true, costs, 1)?,
        "multiclass_pipeline": Pipeline::new(learner()).fit(&x, &grades, &matrix, 1)?,
        "running_without_rows": Running::<BinaryCounts>::new(),
    }))
}

fn main() {
    let mut record = Record {
        folder: std::env::args().nth(1).unwrap(),
        fits: fits().unwrap(),
        fixtures: Map::new(),
    };
    outputs::each_fixture(&mut record);
    outputs::each_fit(&mut record);
    println!("{:#}", Value::from(record.fixtures));
}
