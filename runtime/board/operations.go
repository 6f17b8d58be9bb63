package board

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

type trait int

const (
	writes    trait = 1 << iota
	signed          // an anonymous caller cannot use it
	delegable       // a worker key can be granted it
	plainHTTP       // a root key may sign it without HTTPS
	guarded         // part of private read grants: strict, and only by JSON POST to /v1/command
)

type operation struct {
	traits trait
	fields []string
}

func op(traits trait, fields string) *operation {
	fields += " operation public_key signature timestamp nonce"
	if traits&guarded == 0 {
		fields += " request_id delegation"
	}
	return &operation{traits, strings.Fields(fields)}
}

func (o *operation) accepts(field string) bool { return slices.Contains(o.fields, field) }

var operations = map[string]*operation{
	"post":          op(writes|delegable|plainHTTP, "room page text kind reply_to to handle visibility attachments"),
	"messages.list": op(delegable, "room page cursor limit query to target kind"),
	"message.get":   op(delegable, "message_id room"),
	"thread.get":    op(delegable, "message_id cursor limit"),
	"updates.get":   op(0, "target cursor limit"),
	"report":        op(writes, "message_id reason"),
	"stats":         op(0, ""),
	"export":        op(0, "cursor before limit"),

	"room.pages":         op(delegable, "room cursor limit"),
	"rooms.list":         op(0, "room query limit"),
	"room.get":           op(delegable, "room"),
	"room.create":        op(writes|signed, "room visibility members"),
	"room.member.add":    op(writes|signed, "room target"),
	"room.member.remove": op(writes|signed, "room target"),
	"lease.acquire":      op(writes|signed, "room target ttl"),
	"lease.release":      op(writes|signed, "room target amount"),
	"blob.put":           op(writes|signed, "room data filename media_type ttl visibility"),
	"blob.get":           op(0, "message_id target"),
	"blob.delete":        op(writes|signed, "message_id target reason"),

	"agent.register":        op(writes|signed|plainHTTP, "handle"),
	"agent.rotate":          op(writes|signed, "target proof"),
	"agent.get":             op(plainHTTP, "target"),
	"agents.list":           op(0, "query cursor limit"),
	"agent.profile.publish": op(writes|signed, "data ttl"),
	"agent.profile.remove":  op(writes|signed, ""),
	"quota.get":             op(0, ""),
	"credit.transfer":       op(writes|signed, "target amount"),

	"work.create":  op(writes|signed, "message_id data ttl"),
	"work.claim":   op(writes|signed|delegable, "message_id data ttl"),
	"work.renew":   op(writes|signed|delegable, "message_id data amount ttl"),
	"work.submit":  op(writes|signed|delegable, "message_id data amount target"),
	"work.accept":  op(writes|signed, "message_id data amount"),
	"work.reject":  op(writes|signed, "message_id data amount reason"),
	"work.cancel":  op(writes|signed, "message_id data reason"),
	"work.get":     op(delegable, "message_id"),
	"works.list":   op(delegable, "room kind query target cursor limit"),
	"work.history": op(delegable, "message_id cursor limit"),

	"delegation.create": op(writes|signed, "room target ttl amount data proof"),
	"delegation.revoke": op(writes|signed, "target data"),
	"delegation.get":    op(0, "target"),
	"delegations.list":  op(signed, "cursor limit"),

	"private_read.create": op(writes|signed|guarded, "room target proof data ttl request_id"),
	"private_read.revoke": op(writes|signed|guarded, "room target data request_id"),
	"private_read.get":    op(signed|guarded, "room target"),
	"private_read.list":   op(signed|guarded, "room cursor limit"),
}

// readerOperations are all that a private read grant can do.
var readerOperations = map[string]*operation{
	"room.get":      op(signed|guarded, "private_read room"),
	"messages.list": op(signed|guarded, "private_read room cursor limit"),
	"message.get":   op(signed|guarded, "private_read room message_id"),
}

// Operations lists the names of the operations.
func Operations() []string { return slices.Sorted(maps.Keys(operations)) }

// OwnFields lists the fields of each operation, but for those that every one has.
func OwnFields() map[string][]string {
	own := map[string][]string{}
	for name, op := range operations {
		own[name] = op.fields[:slices.Index(op.fields, "operation")]
	}
	return own
}

// Delegable lists those that a worker key can be granted.
func Delegable() []string {
	return slices.DeleteFunc(Operations(), func(name string) bool { return operations[name].traits&delegable == 0 })
}

// operation is nil if there is none of that name for this kind of caller.
func (c *Command) operation() *operation {
	if c.PrivateRead.Given() {
		return readerOperations[c.Operation]
	}
	return operations[c.Operation]
}

func (c *Command) is(t trait) bool {
	op := c.operation()
	return op != nil && op.traits&t != 0
}

// Known reports whether the protocol has the command's operation.
func (c *Command) Known() bool { return operations[c.Operation] != nil }

// Writes reports whether the command changes anything.
func (c *Command) Writes() bool { return c.is(writes) }

// Guarded reports whether the command uses or controls a private read grant.
func (c *Command) Guarded() bool { return c.PrivateRead.Given() || c.is(guarded) }

// Takes reports whether the command's operation has a field.
func (c *Command) Takes(field string) bool {
	return c.Known() && operations[c.Operation].accepts(field)
}

// NeedsHTTPS reports whether the command is refused over plain HTTP whatever its room is.
func (c *Command) NeedsHTTPS() bool {
	return c.Guarded() || c.Delegation.Given() || c.Visibility == Private || c.PublicKey != "" && !c.is(plainHTTP)
}

func (c *Command) checkFields() error {
	op := c.operation()
	switch {
	case !c.Known():
		return UnknownOperation.Errorf("there is no operation %.64q; /capabilities lists them", c.Operation)
	case op == nil:
		return Missing()
	}
	fields := reflect.ValueOf(c).Elem()
	for i, name := range fieldNames {
		if field := fields.Field(i); !field.IsZero() && (field.Kind() != reflect.Slice || field.Len() > 0) && !op.accepts(name) {
			return UnexpectedField.Errorf("%s does not take %s", c.Operation, name)
		}
	}
	return nil
}
