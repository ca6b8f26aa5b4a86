//! A score tally and a keyed sampler as SQL functions.

use std::sync::Arc;

use counterweight::metrics::{Ranking, ScoreTally};
use counterweight::resampling::KeyedSampler;
use datafusion::arrow::array::{ArrayRef, AsArray, BooleanArray, Float64Array};
use datafusion::arrow::datatypes::{DataType, Float64Type, UInt64Type};
use datafusion::common::{DataFusionError, Result, ScalarValue};
use datafusion::execution::{FunctionRegistry, SessionState};
use datafusion::logical_expr::{Accumulator, ColumnarValue, ScalarUDF, Volatility};
use datafusion::logical_expr::{create_udaf, create_udf};

/// Plans name their functions, so every process of a cluster must register the same ones.
///
/// | Function | Gives |
/// |---|---|
/// | `score_tally(is_positive, probability)` | a saved `ScoreTally` of the rows without a null |
/// | `roc_auc(tally)`, `average_precision(tally)` | that metric, or null if a class has no rows |
/// | `keeps(label, id)` | whether `sampler` keeps the row |
pub fn register(mut state: SessionState, sampler: KeyedSampler<String>) -> Result<SessionState> {
    state.register_udaf(Arc::new(create_udaf(
        "score_tally",
        vec![DataType::Boolean, DataType::Float64],
        Arc::new(DataType::Binary),
        Volatility::Immutable,
        Arc::new(|_| Ok(Box::new(Tallying(ScoreTally::new())))),
        Arc::new(vec![DataType::Binary]),
    )))?;
    state.register_udf(metric("roc_auc", Ranking::roc_auc))?;
    state.register_udf(metric("average_precision", Ranking::average_precision))?;
    state.register_udf(keeps(sampler))?;
    Ok(state)
}

pub fn load(saved: &[u8]) -> Result<ScoreTally> {
    postcard::from_bytes(saved).map_err(external)
}

fn external(error: impl std::error::Error + Send + Sync + 'static) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}

#[derive(Debug)]
struct Tallying(ScoreTally);

impl Accumulator for Tallying {
    fn update_batch(&mut self, columns: &[ArrayRef]) -> Result<()> {
        let scores = columns[1].as_primitive::<Float64Type>();
        let rows = columns[0].as_boolean().iter().zip(scores);
        let (is_positive, p): (Vec<bool>, Vec<f64>) = rows.filter_map(|(y, p)| y.zip(p)).unzip();
        self.0.add(&is_positive, &p, &true).map_err(external)
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        let mut saved = states[0].as_binary::<i32>().iter().flatten();
        saved.try_for_each(|saved| self.0.merge(&load(saved)?).map_err(external))
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(vec![self.evaluate()?])
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let saved = postcard::to_allocvec(&self.0).map_err(external)?;
        Ok(ScalarValue::Binary(Some(saved)))
    }

    /// The most that a tally takes.
    fn size(&self) -> usize {
        1_000_000
    }
}

fn metric(name: &str, of: fn(&Ranking) -> f64) -> Arc<ScalarUDF> {
    scalar(
        name,
        vec![DataType::Binary],
        DataType::Float64,
        move |columns| {
            let value = |saved: Option<&[u8]>| {
                let tally = saved.map(load).transpose()?;
                Ok(tally
                    .and_then(|tally| tally.ranking().ok())
                    .as_ref()
                    .map(of))
            };
            let values = columns[0].as_binary::<i32>().iter().map(value);
            Ok(Arc::new(values.collect::<Result<Float64Array>>()?))
        },
    )
}

fn keeps(sampler: KeyedSampler<String>) -> Arc<ScalarUDF> {
    let arguments = vec![DataType::Utf8, DataType::UInt64];
    scalar("keeps", arguments, DataType::Boolean, move |columns| {
        let ids = columns[1].as_primitive::<UInt64Type>();
        let rows = columns[0].as_string::<i32>().iter().zip(ids);
        let kept = rows.map(|(label, id)| {
            let kept = label.zip(id).map(|(label, id)| sampler.keeps(label, id));
            kept.transpose().map_err(external)
        });
        Ok(Arc::new(kept.collect::<Result<BooleanArray>>()?))
    })
}

fn scalar(
    name: &str,
    arguments: Vec<DataType>,
    output: DataType,
    body: impl Fn(&[ArrayRef]) -> Result<ArrayRef> + Send + Sync + 'static,
) -> Arc<ScalarUDF> {
    let body = Arc::new(move |values: &[ColumnarValue]| {
        body(&ColumnarValue::values_to_arrays(values)?).map(ColumnarValue::Array)
    });
    Arc::new(create_udf(
        name,
        arguments,
        output,
        Volatility::Immutable,
        body,
    ))
}
