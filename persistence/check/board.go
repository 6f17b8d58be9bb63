package check

func (c *checker) board() {}
