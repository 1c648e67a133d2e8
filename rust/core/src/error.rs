//! Every way in which the core can fail.

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("Could not allocate {} MB. Use a smaller model or less data.", .0.div_ceil(1_000_000))]
    OutOfMemory(usize),
    #[error("Could not start threads ({0}). Lower n_jobs.")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error("Interrupted.")]
    Interrupted,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Fails with `rule` unless it `holds`.
pub(crate) fn require(holds: bool, rule: &str) -> Result<()> {
    if holds {
        Ok(())
    } else {
        Err(Error::Invalid(rule.to_owned()))
    }
}
