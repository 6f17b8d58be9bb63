package schema

// keyword reads one member of a subschema. Draft-07 ignores those it does not know.
func (c *compiler) keyword(d *draft, name string, v int) {
	switch name {
	case "pattern", "patternProperties":
		c.refuse(v, "is not allowed: use enum, const, format or lengths in place of regular expressions")
	case "$id":
		if d.at != 0 {
			c.refuse(v, "is allowed only at the root")
		}
	case "$ref":
		d.refAt = v
	case "definitions":
		c.eachMember(v, func(_ string, member int) { c.child(d, member) })
	case "type":
		d.kinds = c.types(v)
	case "const":
		d.choices = append(d.choices, &choice{values: []string{c.raw(v)}})
	case "enum":
		d.choices = append(d.choices, c.enum(v))
	case "title", "description", "$comment", "contentEncoding", "contentMediaType":
		c.expect(v, kindString, "a string")
	case "readOnly", "writeOnly":
		c.expect(v, kindBoolean, "true or false")
	case "examples":
		c.expect(v, kindArray, "an array")
	default:
		c.scalarKeyword(d, name, v)
		c.arrayKeyword(d, name, v)
		c.objectKeyword(d, name, v)
		c.logicKeyword(d, name, v)
	}
}

func (c *compiler) scalarKeyword(d *draft, name string, v int) {
	switch name {
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		if c.expect(v, kindNumber, "a number") {
			d.number().bounds = append(d.number().bounds, newBound(name, c.raw(v)))
		}
	case "multipleOf":
		if !c.is(v, kindNumber) || parseDecimal(c.raw(v)).sign <= 0 {
			c.refuse(v, "must be a number above 0")
			return
		}
		d.number().divisor = newDivisor(c.raw(v))
	case "minLength":
		d.text().length.min = c.count(v)
	case "maxLength":
		d.text().length.max = c.count(v)
	case "format":
		if c.expect(v, kindString, "a string") {
			d.text().format = formatNamed(c.content(v))
		}
	}
}

func (c *compiler) arrayKeyword(d *draft, name string, v int) {
	switch name {
	case "items":
		if c.is(v, kindArray) {
			d.array().tuple = c.list(d, v)
		} else {
			d.array().rest = c.child(d, v)
		}
	case "additionalItems":
		d.additionalItems = c.child(d, v)
	case "contains":
		d.array().contains = c.child(d, v)
	case "minItems":
		d.array().count.min = c.count(v)
	case "maxItems":
		d.array().count.max = c.count(v)
	case "uniqueItems":
		d.array().unique = c.expect(v, kindBoolean, "true or false") && c.raw(v) == "true"
	}
}

func (c *compiler) objectKeyword(d *draft, name string, v int) {
	switch name {
	case "properties":
		c.eachMember(v, func(name string, member int) { d.object().property(name).schema = c.child(d, member) })
	case "dependencies":
		c.eachMember(v, func(name string, member int) { d.object().property(name).dependent = c.dependency(d, member) })
	case "required":
		c.require(d.object(), v)
	case "additionalProperties":
		d.object().additional = c.child(d, v)
	case "propertyNames":
		d.object().names = c.child(d, v)
	case "minProperties":
		d.object().count.min = c.count(v)
	case "maxProperties":
		d.object().count.max = c.count(v)
	}
}

func (c *compiler) logicKeyword(d *draft, name string, v int) {
	switch name {
	case "allOf":
		d.combination().all = c.list(d, v)
	case "anyOf":
		d.combination().any = c.list(d, v)
	case "oneOf":
		d.combination().one = c.list(d, v)
	case "not":
		d.combination().not = c.child(d, v)
	case "if":
		d.combination().when = c.child(d, v)
	case "then":
		d.combination().then = c.child(d, v)
	case "else":
		d.combination().otherwise = c.child(d, v)
	}
}
