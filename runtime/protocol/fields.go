package protocol

import (
	"slices"
	"strings"

	"beacon/runtime/canon"
)

// Each function here reads one canonical value, and takes null as absent.

func parseText(path string, value []byte, limits *Limits, limit Limit) (string, error) {
	text, ok := canon.Text(value)
	if !ok && !canon.IsNull(value) {
		return "", Invalid(path, "must be a string")
	}
	return text, limits.Check(limit, path, len(text))
}

func parseNames(path string, value []byte, limits *Limits, limit Limit) ([]string, error) {
	if !canon.IsArray(value) && !canon.IsNull(value) {
		return nil, Invalid(path, "must be an array of strings")
	}
	var names []string
	for element := range canon.Elements(value) {
		name, _ := canon.Text(element)
		if name == "" {
			return nil, Invalid(path, "must hold only strings that are not empty")
		}
		if err := limits.Check(NameBytes, path, len(name)); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, limits.Check(limit, path, len(names))
}

func parsePhase(path string, value []byte) ([]byte, error) {
	if canon.IsNull(value) {
		return nil, nil
	}
	if phase, ok := canon.Number(value); !ok || phase < 0 || phase > 1 {
		return nil, Invalid(path, "must be a number from 0 to 1")
	}
	return value, nil
}

func parseChoice(path string, value []byte, choices []string) (string, error) {
	if canon.IsNull(value) {
		return "", nil
	}
	text, _ := canon.Text(value)
	return text, CheckChoice(path, text, choices)
}

// CheckChoice refuses a value that is not among the choices.
func CheckChoice(path, value string, choices []string) error {
	if !slices.Contains(choices, value) {
		return Invalid(path, "must be one of %s", strings.Join(choices, ", "))
	}
	return nil
}

func orNil(value []byte) []byte {
	if canon.IsNull(value) {
		return nil
	}
	return value
}
