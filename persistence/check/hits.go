package check

func (c *checker) hits() {}
