package schema

func (r *run) checkLogic(l *logicRules, v int) bool {
	ok := true
	for _, sub := range l.all {
		if ok = r.apply(sub, v) && ok; r.stopped(ok) {
			return false
		}
	}
	if l.any != nil && r.matches(l.any, v, 1) == 0 {
		ok = r.fail(v, says("must match at least one schema of anyOf"))
	}
	if l.one != nil && !r.stopped(ok) {
		switch r.matches(l.one, v, 2) {
		case 0:
			ok = r.fail(v, says("must match one schema of oneOf, and matches none"))
		case 2:
			ok = r.fail(v, says("must match one schema of oneOf, and matches several"))
		}
	}
	if l.not != nil && !r.stopped(ok) && r.probe(l.not, v) {
		ok = r.fail(v, says("must not match the schema of not"))
	}
	if l.when == nil || r.stopped(ok) {
		return ok
	}
	branch := l.otherwise
	if r.probe(l.when, v) {
		branch = l.then
	}
	return (branch == nil || r.apply(branch, v)) && ok
}

// matches counts the branches that v matches, as far as enough.
func (r *run) matches(branches []*node, v, enough int) int {
	count := 0
	for _, sub := range branches {
		if r.probe(sub, v) {
			count++
		}
		if count == enough || r.budget < 0 {
			break
		}
	}
	return count
}
