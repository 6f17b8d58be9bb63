package schema

func (r *run) checkObject(o *objectRules, v int) bool {
	if r.quiet && o.tag != nil && !r.tagFits(o, v) {
		return false
	}
	ok := r.checkCount(o.count, v, "property", "properties")
	required := 0
	for name, member := range r.members(v) {
		if r.stopped(ok) {
			return false
		}
		sub := o.additional
		if p := r.lookUp(o, name); p != nil {
			if p.schema != nil {
				sub = p.schema
			}
			if p.required != 0 {
				required++
			}
			ok = (p.dependent == nil || r.apply(p.dependent, v)) && ok
		}
		if o.names != nil && !r.probe(o.names, name) {
			ok = r.fail(member, says("has a name that does not match the schema of propertyNames"))
		}
		ok = (sub == nil || r.apply(sub, member)) && ok
	}
	if required < len(o.required) {
		r.reportMissing(o, v)
		return false
	}
	return ok
}

func (r *run) lookUp(o *objectRules, name int) *property {
	raw := r.raw(name)
	r.budget -= 2 + len(raw)/bytesPerStep
	return o.byName[raw]
}

// tagFits reports whether the object's tag is allowed, or absent.
func (r *run) tagFits(o *objectRules, v int) bool {
	r.budget -= 1 + int(r.values[v].size)*(1+len(o.tag.name)/bytesPerStep)/3
	for name, member := range r.members(v) {
		if r.raw(name) == o.tag.name {
			return r.allows(o.tagValues, member)
		}
	}
	return true
}

func (r *run) reportMissing(o *objectRules, v int) {
	if r.quiet {
		return
	}
	present := make([]bool, len(o.required)+1)
	for name := range r.members(v) {
		if p := r.lookUp(o, name); p != nil {
			present[p.required] = true
		}
	}
	for _, p := range o.required {
		if !present[p.required] {
			r.fail(v, func() string { return "must have the property " + abridged(p.name) })
		}
	}
}
