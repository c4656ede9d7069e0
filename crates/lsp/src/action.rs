use model::Run;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Action {
    Generate,
    Recheck,
    Accept,
}

impl Action {
    pub const ALL: [Self; 3] = [Self::Generate, Self::Recheck, Self::Accept];

    /// The protocol has no way to ask for free text, so an editor that sends no reason chooses among these.
    pub const REASONS: [&str; 3] = [
        "It changes nothing that a caller can see",
        "It changes only speed or memory",
        "No valid input can tell the difference",
    ];

    pub fn command(self) -> &'static str {
        match self {
            Self::Generate => "mutascope.generate",
            Self::Recheck => "mutascope.recheck",
            Self::Accept => "mutascope.accept",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Generate => "Write a test",
            Self::Recheck => "Recheck",
            Self::Accept => "Accept",
        }
    }

    pub fn arguments(self, run: &Run, id: &str, reason: &str) -> Vec<String> {
        let (command, option) = match self {
            Self::Generate => ("generate", Some(format!("--output={}", report::tests_folder(run)))),
            Self::Recheck => ("recheck", None),
            Self::Accept => ("accept", Some(format!("--reason={reason}"))),
        };
        [command.into(), id.into()].into_iter().chain(option).collect()
    }
}
