package admission

import (
	"context"
	"fmt"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"cartq/pkg/cluster"
	"cartq/pkg/wire"
)

const (
	// flaggedFor keeps a bot on the list long enough for a person to see it.
	flaggedFor = 10 * time.Minute
	maxFlagged = 5000
	pardonFor  = time.Hour
)

// Sources counts the requests of each source, flags likely bots, and keeps the blocks.
type Sources struct {
	cfg      Config
	marks    *marks
	requests counter
	flagged  *lru.Cache[string, time.Time] // suspected bots, and until when
}

func newSources(cfg Config, marks *marks) *Sources {
	elsewhere := func(now time.Time) map[string]int { return cfg.Cluster.Elsewhere(now).Sources }
	return &Sources{cfg, marks, counter{newTally(time.Minute, talliedShoppers), elsewhere}, newCache[string, time.Time](maxFlagged)}
}

func (s *Sources) isBlocked(now time.Time, source string) bool {
	return s.marks.has(now, blockMark, source)
}

// Blocks lists the blocks by source.
func (s *Sources) Blocks(now time.Time) []Mark { return s.marks.list(now, blockMark) }

// Block refuses a source's requests for a time, or with zero until Unblock.
func (s *Sources) Block(ctx context.Context, source string, lasts time.Duration, reason string) (Mark, error) {
	mark := newMark(markID{blockMark, byOperator, source}, time.Now(), lasts)
	mark.Reason = reason
	return mark, s.marks.putNamed(ctx, mark, "source", s.requests)
}

// Unblock lifts a source's blocks. Automatic blocking, which would undo that at
// once, then leaves the source alone for an hour.
func (s *Sources) Unblock(ctx context.Context, source string) error {
	pardon := newMark(markID{pardonMark, byOperator, source}, time.Now(), pardonFor)
	if s.AutoBlock() > 0 && s.marks.hasRoomFor(pardon.markID) {
		if err := s.marks.put(ctx, pardon); err != nil {
			return err
		}
	}
	return s.marks.remove(ctx, blockMark, source)
}

// Exemptions lists, by source, those that automatic blocking leaves alone after Unblock.
func (s *Sources) Exemptions(now time.Time) []Mark { return s.marks.list(now, pardonMark) }

// AutoBlock returns how long a flagged source is blocked for. Zero is off.
func (s *Sources) AutoBlock() time.Duration {
	if setting, set := s.marks.find(time.Now(), autoBlockMark, ""); set {
		return time.Duration(setting.BlockSeconds * float64(time.Second))
	}
	return s.cfg.AutoBlock
}

// SetAutoBlock overrides Settings.AutoBlock on every instance.
func (s *Sources) SetAutoBlock(ctx context.Context, lasts time.Duration) error {
	setting := newMark(markID{Type: autoBlockMark, By: byOperator}, time.Now(), 0)
	setting.BlockSeconds = lasts.Seconds()
	return s.marks.put(ctx, setting)
}

// ResetAutoBlock undoes SetAutoBlock.
func (s *Sources) ResetAutoBlock(ctx context.Context) error {
	return s.marks.remove(ctx, autoBlockMark, "")
}

// Top lists the suspected bots and then the other top sources, busiest first.
func (s *Sources) Top(now time.Time) (rows []wire.Source) {
	s.flagBots(now)
	bots := s.suspects(now)
	others := slices.DeleteFunc(s.requests.busiest(now, 1), func(c cluster.Count) bool { return s.flagged.Contains(c.Name) })
	for i, c := range slices.Concat(highest(bots, len(bots)), others) {
		rows = append(rows, wire.Source{Source: c.Name, RequestsPerMinute: int64(c.N), SuspectedBot: i < len(bots), Blocked: s.isBlocked(now, c.Name)})
	}
	return rows
}

// flagBots flags the sources that are above the threshold now, and returns them.
func (s *Sources) flagBots(now time.Time) (bots []cluster.Count) {
	if s.cfg.BotThreshold > 0 {
		bots = s.requests.busiest(now, s.cfg.BotThreshold+1)
	}
	for _, bot := range bots {
		s.flagged.Add(bot.Name, now.Add(flaggedFor))
	}
	return bots
}

// suspects returns the flagged sources, quiet ones too, and drops the flags that have lapsed.
func (s *Sources) suspects(now time.Time) (bots []cluster.Count) {
	for _, name := range s.flagged.Keys() {
		if until, _ := s.flagged.Peek(name); now.After(until) {
			s.flagged.Remove(name)
		} else {
			bots = append(bots, cluster.Count{Name: name, N: s.requests.total(now, name)})
		}
	}
	return bots
}

// blockBots flags the bots, and blocks them if automatic blocking is on.
func (s *Sources) blockBots(ctx context.Context) error {
	now, lasts := time.Now(), s.AutoBlock()
	for _, bot := range s.flagBots(now) {
		block := newMark(markID{blockMark, automatic, bot.Name}, now, lasts)
		if lasts == 0 || s.isBlocked(now, bot.Name) || s.marks.has(now, pardonMark, bot.Name) || !s.marks.hasRoomFor(block.markID) {
			continue
		}
		block.Reason = fmt.Sprintf("%d requests in a minute", bot.N)
		if err := s.marks.put(ctx, block); err != nil {
			return err
		}
		s.cfg.Cluster.Log.Info("blocked a source automatically", "source", bot.Name, "requests_per_minute", bot.N, "for", lasts)
	}
	return nil
}
