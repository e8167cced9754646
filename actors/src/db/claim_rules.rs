//! Whether a row may be claimed, and as which attempt. This is the decision alone, without the
//! database.

/// Who holds the lease on a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Nobody,
    /// We hold it although no job of ours is running: a claim went through, and its answer was
    /// lost.
    Ourselves,
    LiveServer,
    /// The job was interrupted by its server's death.
    DeadServer {
        ran_alone: bool,
    },
}

#[derive(Clone, Copy, Debug)]
pub struct Situation {
    pub holder: Holder,
    /// The attempts so far, or `None` if the row is not due.
    pub attempts: Option<i64>,
    pub max_attempts: i64,
    /// Whether our job would have the server to itself.
    pub runs_alone: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Leave the row and its lease as they are.
    Decline,
    /// The row needs no job any more, but a lease on it is left over.
    DropLease,
    /// The row has taken the server down once too often, and is marked failed.
    GiveUp,
    /// `attempt` is what `process_attempts` becomes.
    Take { attempt: i64 },
}

pub fn decide(situation: Situation) -> Decision {
    let holder = situation.holder;
    match holder {
        Holder::LiveServer => return Decision::Decline,
        // It may have been what killed that server, so it waits until it endangers no other job.
        Holder::DeadServer { .. } if !situation.runs_alone => return Decision::Decline,
        _ => {}
    }
    let Some(attempts) = situation.attempts else {
        return match holder {
            Holder::Nobody => Decision::Decline,
            _ => Decision::DropLease,
        };
    };
    match holder {
        Holder::DeadServer { ran_alone: true } if attempts >= situation.max_attempts => {
            Decision::GiveUp
        }
        // The lost claim has counted this attempt already.
        Holder::Ourselves => Decision::Take {
            attempt: attempts.max(1),
        },
        // A job that died in company may not have been the cause, so it gets its run alone even
        // with no attempt left.
        _ => Decision::Take {
            attempt: attempts.clamp(0, situation.max_attempts - 1) + 1,
        },
    }
}

#[cfg(test)]
mod tests {
    use super::Decision::{Decline, DropLease, GiveUp, Take};
    use super::*;

    const DIED_ALONE: Holder = Holder::DeadServer { ran_alone: true };
    const DIED_IN_COMPANY: Holder = Holder::DeadServer { ran_alone: false };

    fn situation(holder: Holder, attempts: Option<i64>) -> Situation {
        Situation {
            holder,
            attempts,
            max_attempts: 3,
            runs_alone: true,
        }
    }

    #[track_caller]
    fn check(holder: Holder, attempts: Option<i64>, expected: Decision) {
        assert_eq!(decide(situation(holder, attempts)), expected);
    }

    #[test]
    fn a_free_row_is_taken_as_its_next_attempt() {
        check(Holder::Nobody, Some(0), Take { attempt: 1 });
        check(Holder::Nobody, Some(2), Take { attempt: 3 });
    }

    #[test]
    fn a_count_out_of_range_still_gets_one_attempt_within_it() {
        check(Holder::Nobody, Some(-5), Take { attempt: 1 });
        check(Holder::Nobody, Some(i64::MAX), Take { attempt: 3 });
    }

    #[test]
    fn nothing_is_taken_from_a_live_server() {
        check(Holder::LiveServer, Some(1), Decline);
        check(Holder::LiveServer, Some(3), Decline);
        check(Holder::LiveServer, None, Decline);
    }

    #[test]
    fn a_row_that_is_not_due_only_loses_a_lease_that_was_left_over() {
        check(Holder::Nobody, None, Decline);
        check(Holder::Ourselves, None, DropLease);
        check(DIED_ALONE, None, DropLease);
    }

    #[test]
    fn a_claim_whose_answer_was_lost_is_not_counted_twice() {
        check(Holder::Ourselves, Some(2), Take { attempt: 2 });
        check(Holder::Ourselves, Some(0), Take { attempt: 1 });
    }

    #[test]
    fn an_interrupted_job_waits_until_it_can_run_alone() {
        for holder in [DIED_ALONE, DIED_IN_COMPANY] {
            let in_company = Situation {
                runs_alone: false,
                ..situation(holder, Some(1))
            };
            assert_eq!(decide(in_company), Decline);
            check(holder, Some(1), Take { attempt: 2 });
        }
    }

    #[test]
    fn only_a_job_that_died_alone_at_its_last_attempt_is_given_up() {
        check(DIED_ALONE, Some(2), Take { attempt: 3 });
        check(DIED_ALONE, Some(3), GiveUp);
        check(DIED_IN_COMPANY, Some(3), Take { attempt: 3 });
    }
}
