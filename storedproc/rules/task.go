package rules

import "time"

// TaskKind says what is to be done.
type TaskKind string

// The kinds of task.
const (
	// ReleaseHolds is for a SKU that has more holds than it may. Its detail is the
	// reason that their events get.
	ReleaseHolds TaskKind = "release_holds"
	// AdvanceDraw is for a draw whose next step is due.
	AdvanceDraw TaskKind = "advance_draw"
	// ServeLine is for a SKU that has units for a draw, which is its detail.
	ServeLine TaskKind = "serve_line"
	// DisqualifyEntries is for a draw and a source, with a tab between. Its detail is the reason.
	DisqualifyEntries TaskKind = "disqualify_entries"
	// PauseLanes is left by a store that finds itself restored from a backup.
	PauseLanes TaskKind = "pause_lanes"
)

// Task is work that is too large for the transaction that makes it necessary. It is
// stored in that transaction, so that some backend does it even after a crash.
// There is one for each kind and subject.
type Task struct {
	Kind    TaskKind
	Subject string
	// DueAt is when any backend may take it up.
	DueAt  time.Time
	Detail string
}

// Done reports whether the task is among the changes only to be deleted.
func (t Task) Done() bool { return t.DueAt.IsZero() }

// Schedule stores a task, in the place of any other with its kind and subject.
func (s *State) Schedule(task Task) {
	key := Task{Kind: task.Kind, Subject: task.Subject}
	if i, changed := s.changedTasks[key]; changed {
		s.changes.Tasks[i] = task
		return
	}
	s.changedTasks[key] = len(s.changes.Tasks)
	s.changes.Tasks = append(s.changes.Tasks, task)
}

// Finish deletes a task.
func (s *State) Finish(task Task) { s.Schedule(Task{Kind: task.Kind, Subject: task.Subject}) }
