//! The error for a wrong command line.

/// A wrong command line. An entry point downcasts to it, prints it and exits with [`Usage::EXIT_CODE`].
///
/// ```
/// use mr_conf::Usage;
///
/// let error = anyhow::Error::from(Usage::new("no output folder", "wordcount IN... OUT"));
/// assert!(error.is::<Usage>());
/// assert_eq!(error.to_string(), "no output folder\nUsage: wordcount IN... OUT");
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}\nUsage: {usage}")]
pub struct Usage {
    /// What is wrong.
    pub message: String,
    /// The right form of the command, without a leading `Usage:`.
    pub usage: String,
}

impl Usage {
    /// The exit status for a wrong command line.
    pub const EXIT_CODE: i32 = 2;

    /// Pairs what is wrong with the right form of the command.
    pub fn new(message: impl Into<String>, usage: impl Into<String>) -> Self {
        Self { message: message.into(), usage: usage.into() }
    }
}
