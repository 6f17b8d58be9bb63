package check

func (c *checker) hive() {}
