package control

import (
	"context"
	"fmt"
	"maps"
	"time"
)

const (
	// flaggedFor keeps a bot on the list long enough for a person to see it.
	flaggedFor = 10 * time.Minute
	maxFlagged = 5000
	pardonFor  = time.Hour
)

// Block refuses a source's requests for a time, or with zero until Unblock.
func (h *Hub) Block(ctx context.Context, source string, lasts time.Duration, reason string) (Mark, error) {
	if err := h.checkName(blockMark, "source", source, h.traffic.Load().sources, h.peersAt(time.Now()).sources); err != nil {
		return Mark{}, err
	}
	mark := newMark(markID{blockMark, Operator, source}, time.Now(), lasts)
	mark.Reason = reason
	return mark, h.putMark(ctx, mark)
}

// Unblock lifts a source's blocks. Automatic blocking, which would undo that at
// once, then leaves the source alone for an hour.
func (h *Hub) Unblock(ctx context.Context, source string) error {
	pardon := newMark(markID{pardonMark, Operator, source}, time.Now(), pardonFor)
	if h.AutoBlock() > 0 && h.Marks().hasRoomFor(pardon.markID) {
		if err := h.putMark(ctx, pardon); err != nil {
			return err
		}
	}
	return h.removeMarks(ctx, blockMark, source)
}

// AutoBlock returns how long a flagged source is blocked for. Zero is off.
func (h *Hub) AutoBlock() time.Duration {
	if setting, set := h.Marks().find(time.Now(), autoBlockMark, ""); set {
		return time.Duration(setting.BlockSeconds * float64(time.Second))
	}
	return h.cfg.AutoBlock
}

// SetAutoBlock overrides Config.AutoBlock on every instance.
func (h *Hub) SetAutoBlock(ctx context.Context, lasts time.Duration) error {
	setting := newMark(markID{Type: autoBlockMark, By: Operator}, time.Now(), 0)
	setting.BlockSeconds = lasts.Seconds()
	return h.putMark(ctx, setting)
}

// ResetAutoBlock undoes SetAutoBlock.
func (h *Hub) ResetAutoBlock(ctx context.Context) error {
	return h.removeMarks(ctx, autoBlockMark, "")
}

// flagBots flags the sources whose summed count passes the threshold, and blocks
// them if automatic blocking is on.
func (h *Hub) flagBots(ctx context.Context) error {
	if h.cfg.BotThreshold == 0 {
		return nil
	}
	now, t := time.Now(), h.traffic.Load()
	bots := summed(now, t.sources, h.peersAt(now).sources, h.cfg.BotThreshold+1)
	t.flag(now, bots, h.cfg.BotThreshold)

	lasts := h.AutoBlock()
	if lasts == 0 {
		return nil
	}
	for _, bot := range bots {
		marks, block := h.Marks(), newMark(markID{blockMark, Automatic, bot.Name}, now, lasts)
		_, blocked := marks.Block(now, bot.Name)
		_, pardoned := marks.find(now, pardonMark, bot.Name)
		if blocked || pardoned || !marks.hasRoomFor(block.markID) {
			continue
		}
		block.Reason = fmt.Sprintf("%d requests in a minute", bot.N)
		if err := h.putMark(ctx, block); err != nil {
			return err
		}
		h.log.Info("blocked a source automatically", "source", bot.Name, "requests_per_minute", bot.N, "for", lasts)
	}
	return nil
}

// flag marks the sources above threshold as suspected bots, and clears old flags.
func (t *traffic) flag(now time.Time, sources []Count, threshold int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.flagged, func(_ string, until time.Time) bool { return now.After(until) })
	for _, source := range sources {
		if threshold == 0 || source.N <= threshold {
			continue
		}
		if _, known := t.flagged[source.Name]; !known && len(t.flagged) >= maxFlagged {
			// Any flag will do: a source that is still busy gets it back next round.
			for name := range t.flagged {
				delete(t.flagged, name)
				break
			}
		}
		t.flagged[source.Name] = now.Add(flaggedFor)
	}
}

func (t *traffic) suspects() map[string]time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	return maps.Clone(t.flagged)
}
