package directory

import "context"

// Count returns how many beacons there are, unlisted ones too.
func (d *Directory) Count(ctx context.Context) (int, error) {
	return ask(ctx, d, func(x *index) int { return len(x.rows) })
}
