use std::fmt::Display;

pub type Result<T> = std::result::Result<T, Error>;

/// Each kind has its own exit status. A message names the cause and the way out.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// Bad flags, settings or input file.
    #[error("{0}")]
    Usage(String),
    /// The build fails, no test passes, there is no source, and the like.
    #[error("{0}")]
    CannotJudge(String),
    /// A fault in mutascope itself.
    #[error("{0}\nThis is a fault in mutascope, not in your project; please report it.")]
    Internal(String),
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub fn exit_status(&self) -> u8 {
        match self {
            Self::Usage(_) => 2,
            Self::CannotJudge(_) => 3,
            Self::Internal(_) => 4,
            Self::Interrupted => 130,
        }
    }
}

pub trait Context<T> {
    /// For what the machine refuses (a full disk, a permission): `doing` completes "cannot ...".
    fn cannot(self, doing: impl Display) -> Result<T>;
}

impl<T, E: Display> Context<T> for std::result::Result<T, E> {
    fn cannot(self, doing: impl Display) -> Result<T> {
        self.map_err(|cause| Error::CannotJudge(format!("cannot {doing}: {cause}")))
    }
}

/// What joining a thread gives after a panic, whose message has been printed.
impl From<Box<dyn std::any::Any + Send>> for Error {
    fn from(_: Box<dyn std::any::Any + Send>) -> Self {
        Self::Internal("a worker's thread panicked".into())
    }
}
