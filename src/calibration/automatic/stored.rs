//! The saved form of a policy's calibration. It has no version number apart from the policy's.

use super::{BlendedLine, Isotonic, Platt, Tails};
use crate::base::input;
use crate::base::stored::Exact;
use crate::{Error, Result};

#[derive(serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Calibration {
    Platt(Platt),
    Line(Line),
    Blend {
        line: Line,
        share: Exact,
        isotonic: Isotonic,
    },
}

#[derive(serde::Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Line {
    tails: Tails,
    slope: Exact,
    intercept: Exact,
}

impl From<super::Calibration> for Calibration {
    fn from(value: super::Calibration) -> Self {
        let curve = match value {
            super::Calibration::Platt(platt) => return Self::Platt(platt),
            super::Calibration::Blended(curve) => curve,
        };
        let line = Line {
            tails: curve.tails,
            slope: Exact(curve.slope),
            intercept: Exact(curve.intercept),
        };
        match curve.steps {
            None => Self::Line(line),
            Some((share, isotonic)) => Self::Blend {
                line,
                share: Exact(share),
                isotonic,
            },
        }
    }
}

impl TryFrom<Calibration> for super::Calibration {
    type Error = Error;

    fn try_from(stored: Calibration) -> Result<Self> {
        let (line, steps) = match stored {
            Calibration::Platt(platt) => return platt.try_into(),
            Calibration::Line(line) => (line, None),
            Calibration::Blend {
                line,
                share,
                isotonic,
            } => {
                for &p in isotonic.probabilities() {
                    input::unit_open("probabilities", p)?;
                }
                (line, Some((input::unit_open("share", share.0)?, isotonic)))
            }
        };
        for knee in line.tails.knees {
            input::finite("knees", knee)?;
        }
        Ok(Self::Blended(BlendedLine {
            tails: line.tails,
            slope: input::positive("slope", line.slope.0)?,
            intercept: input::finite("intercept", line.intercept.0)?,
            steps,
        }))
    }
}

impl TryFrom<Platt> for super::Calibration {
    type Error = Error;

    fn try_from(platt: Platt) -> Result<Self> {
        if platt.limits().is_some() {
            return Ok(Self::Platt(platt));
        }
        let expected = "a calibrator fitted on probabilities";
        Err(Error::parameter(
            "calibration",
            format_args!("a calibrator fitted on raw scores"),
            expected,
        ))
    }
}
